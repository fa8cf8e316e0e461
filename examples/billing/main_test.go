package main

import (
	"testing"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
)

func TestNegativeTotalIsSetAside(t *testing.T) {
	broker, ctx := harktest.NewBroker(t), t.Context()
	if err := broker.Produce(ctx, hark.Message{Topic: "orders", Value: []byte(`{"total": -3}`)}); err != nil {
		t.Fatal(err)
	}
	if err := broker.Run(ctx, orders); err != nil { // until every record is finished
		t.Fatal(err)
	}
	letters, err := broker.DeadLetters(ctx, "orders-dlq")
	if err != nil || len(letters) != 1 || letters[0].Error != "the total is negative" {
		t.Errorf("dead letters: %+v, %v", letters, err)
	}
}
