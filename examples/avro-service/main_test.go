package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/config"
	"github.com/hark/hark/examples/avro-service/wire"
	"github.com/hark/hark/harktest"
)

// The producer has a field and a state that the service lacks, and no note.
const producersSchema = `{"type": "record", "name": "example.payments.Payment", "fields": [
	{"name": "payer", "type": "string"},
	{"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["PAID", "PLANNED", "DISPUTED"]}},
	{"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}},
	{"name": "due", "type": {"type": "int", "logicalType": "date"}}
]}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPaymentsReachTheBook(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	broker, server := harktest.NewBroker(t), harktest.NewRegistry(t)
	t.Setenv("KAFKA_BROKERS", broker.Addr())
	t.Setenv("KAFKA_SCHEMA_REGISTRY", server.URL())
	cfg := must(config.Load("application.conf"))

	producer := must(avro.NewRegistry(cfg.Kafka))
	must(producer.Register(ctx, "payments-key", wire.PaymentKey{}.AvroSchema()))
	must(producer.Register(ctx, "payments-value", producersSchema))
	message := func(id int64, state string) hark.Message {
		m := hark.Message{Topic: "payments", Key: must(producer.Encode(ctx, "payments-key", wire.PaymentKey{ID: id}))}
		if state != "" {
			payment := map[string]any{"payer": "p-1", "state": state, "amount": "19.90", "due": "2024-05-17"}
			m.Value = must(producer.Encode(ctx, "payments-value", payment))
		}
		return m
	}
	if err := broker.Produce(ctx, message(1, "PLANNED"), message(2, "PLANNED"), message(1, "PAID"), message(2, "")); err != nil {
		t.Fatal(err)
	}

	socket := must(net.Listen("tcp", "127.0.0.1:0"))
	served := make(chan error)
	go func() { served <- serve(ctx, cfg, socket) }()
	if err := broker.WaitFinished(ctx, "payment-book", "payments"); err != nil {
		t.Error(err)
	}
	for path, want := range map[string]string{
		"/payments/1":       `{"cents":1990,"due":"2024-05-17","paid":true}`,
		"/payments/2":       "404 page not found",
		"/internal/metrics": "kafka_consumer_fetch_manager_records_lag{",
	} {
		response, err := http.Get("http://" + socket.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(must(io.ReadAll(response.Body))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
		response.Body.Close()
	}
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}
