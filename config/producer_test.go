package config_test

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testpki"
)

func TestProducersPartitionAsJavaDoes(t *testing.T) {
	broker := harktest.NewBroker(t)
	testpki.Check(t, broker.CreateTopic("keyed", 15))
	runtime := hark.NewRuntime(broker.Config(), hark.Options{})
	defer runtime.Close()
	settings := []string{"acks=all", "acks=1", "compression.type=gzip"}
	for _, setting := range settings {
		producer, err := runtime.Producer(properties(t, setting))
		testpki.Check(t, err)
		testpki.Check(t, producer.Send(t.Context(), hark.Message{Topic: "keyed", Key: []byte("TT0124"), Value: []byte(setting)}))
	}
	records, err := broker.Records(t.Context(), "keyed")
	if len(records) != len(settings) {
		t.Fatalf("read %d records, %v", len(records), err)
	}
	for _, r := range records {
		if r.Partition != 10 {
			t.Errorf("with %s the key went to partition %d, and Java's goes to 10", r.Value, r.Partition)
		}
	}
}

func TestDeliveryTimeoutCountsFromTheSend(t *testing.T) {
	broker := harktest.NewBroker(t)
	testpki.Check(t, broker.CreateTopic("old", 1))
	runtime := hark.NewRuntime(broker.Config(), hark.Options{})
	defer runtime.Close()
	send := func(settings ...string) error {
		producer, err := runtime.Producer(properties(t, settings...))
		testpki.Check(t, err)
		return producer.Send(t.Context(), hark.Message{Topic: "old", Timestamp: time.Now().Add(-time.Hour)})
	}
	if err := send("delivery.timeout.ms=120000"); err != nil {
		t.Errorf("a record with an old timestamp gave %v", err)
	}
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testpki.Check(t, err)
	defer silent.Close()
	if err := send("delivery.timeout.ms=50", "bootstrap.servers="+silent.Addr().String()); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a silent broker gave %v", err)
	}
}
