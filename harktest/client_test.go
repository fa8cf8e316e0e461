package harktest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
)

func TestWaitFinishedNamesThePartitionThatIsBehind(t *testing.T) {
	broker := harktest.NewBroker(t)
	must(t, broker.CreateTopic("orders", 3))
	must(t, broker.Produce(t.Context(), hark.Message{Topic: "orders", Partition: new(int32(2))}))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	asked := 0
	broker.Cluster().ControlKey(kmsg.OffsetFetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if asked++; asked == 2 {
			cancel()
		}
		return nil, nil, false
	})
	err := broker.WaitFinished(ctx, "billing", "orders")
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), `"orders", partition 2 is at offset 0 of 1`) {
		t.Errorf("got %v", err)
	}
}

func TestRunSaysWhyARecordIsHeld(t *testing.T) {
	broker := harktest.NewBroker(t)
	must(t, broker.Produce(t.Context(), hark.Message{Topic: "orders"}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := broker.Run(ctx, hark.Listener{
		Topics: []string{"orders"}, Group: "billing", RetryDelay: 10 * time.Millisecond,
		Handler: hark.Handle(func(_ context.Context, r hark.Record[[]byte]) error {
			if r.Attempt == 3 {
				cancel()
			}
			return errors.New("no such customer")
		}),
	})
	if want := "orders/0@0 is held: no such customer"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestRecordsLeavesOutAbortedAndOpenTransactions(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	broker := harktest.NewBroker(t)
	must(t, broker.CreateTopic("orders", 2))
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr()), kgo.TransactionalID("shop"),
		kgo.DefaultProduceTopic("orders"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(t, err)
	defer client.Close()
	write := func(value string) {
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(ctx, kgo.StringRecord(value)).FirstErr())
	}
	write("committed")
	must(t, client.EndTransaction(ctx, kgo.TryCommit))
	write("aborted")
	must(t, client.EndTransaction(ctx, kgo.TryAbort))
	write("open")

	records, err := broker.Records(ctx, "orders")
	must(t, err)
	if len(records) != 1 || string(records[0].Value) != "committed" {
		t.Errorf("got %+v, want only the committed record", records)
	}
}

func TestMistakesAreErrorsRatherThanWaits(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	broker := harktest.NewBroker(t)
	must(t, broker.Produce(ctx, hark.Message{Topic: "orders", Value: []byte("1")}))
	_, notLetters := broker.DeadLetters(ctx, "orders")
	_, noTopic := broker.Records(ctx, "odrers")

	for want, err := range map[string]error{
		"is not a dead letter": notLetters,
		`["odrers"]`:           noTopic,
		`["ordres"]`:           broker.WaitFinished(ctx, "billing", "ordres"),
		"at least one topic":   broker.WaitFinished(ctx, "billing"),
		"Group and Topics":     broker.Run(ctx, hark.Listener{Pattern: "o.*", Group: "billing"}),
	} {
		if !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}
