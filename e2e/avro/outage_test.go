package avro_test

import (
	"context"
	"flag"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/status"
)

var outage = flag.Duration("outage", 6*time.Second, "the least time that the registry stays away")

// Besides these statuses, the registry drops connections and leaves requests unanswered.
const (
	drops   = 1
	isQuiet = 2
)

func TestTheRegistryGoesAwayMidStream(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), *outage+5*time.Minute)
	defer cancel()
	kafka, server := cluster.Shared(t), harktest.NewRegistry(t)
	topic, letters, group, broker := kafka.Topic(t, 2), kafka.Topic(t, 1), cluster.Name(t), harktest.Connect(kafka.Addr)

	// Each version is a new schema id, which the listener has to fetch.
	const each = 200
	producer := must(avro.NewRegistry(server.Properties()))
	var versions [2][]hark.Message
	for version, schema := range []string{`"int"`, `"long"`} {
		must(producer.Register(ctx, topic+"-value", schema))
		for i := range each {
			value := must(producer.Encode(ctx, topic+"-value", version*each+i))
			versions[version] = append(versions[version], hark.Message{Topic: topic, Key: []byte{byte(i)}, Value: value})
		}
	}

	var seen [2 * each]atomic.Int32
	runtime := hark.NewRuntime(broker.Config(), hark.Options{Logger: slog.New(slog.DiscardHandler)})
	defer runtime.Close()
	// One attempt and a short timeout: any outage taken for a failure is a dead letter.
	check(t, runtime.Start(hark.Listener{
		Topics: []string{topic}, Group: group, Order: hark.ByKey, DeadLetter: letters, RetryAttempts: 1,
		Timeout: 3 * time.Second, RetryDelay: 50 * time.Millisecond, RetryMaxDelay: 500 * time.Millisecond,
		Handler: hark.Decode(avro.Into[int](must(avro.NewRegistry(server.Properties()))), func(_ context.Context, r hark.Record[int]) error {
			// A call whose schema comes as it times out runs again, with no attempt used.
			seen[r.Value].Store(int32(r.Attempt))
			return nil
		}),
	}))
	check(t, broker.Produce(ctx, versions[0]...))
	check(t, broker.WaitFinished(ctx, group, topic))

	var fault atomic.Int32
	fault.Store(http.StatusInternalServerError)
	server.Fake().Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		for fault.Load() == isQuiet && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		switch code := fault.Load(); code {
		case 0:
			return false
		case drops, isQuiet:
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(int(code))
			return true
		}
	})
	check(t, broker.Produce(ctx, versions[1]...))
	phases := []struct {
		fault int32
		shown string
	}{{500, "500 Internal"}, {429, "429 Too"}, {401, "401 Unauth"}, {404, "404 Not"}, {drops, "unable to GET"}, {isQuiet, "has not answered"}}
	for _, phase := range phases {
		fault.Store(phase.fault)
		end := time.Now().Add(*outage / time.Duration(len(phases)))
		cluster.Await(t, "status to name the id and show "+phase.shown, func() bool {
			return slices.ContainsFunc(runtime.Status().Listeners[0].Partitions, func(p status.Partition) bool {
				return slices.ContainsFunc(p.Held, func(h status.Held) bool {
					return strings.Contains(h.Error, "schema id 2") && strings.Contains(h.Error, phase.shown)
				})
			})
		})
		time.Sleep(time.Until(end))
	}
	fault.Store(0)

	check(t, broker.WaitFinished(ctx, group, topic))
	for value := range seen {
		if got := seen[value].Load(); got != 1 {
			t.Errorf("value %d: its last call was attempt %d, want 1", value, got)
		}
	}
	if dead := must(broker.DeadLetters(ctx, letters)); len(dead) > 0 {
		t.Errorf("%d dead letters, the first: %+v", len(dead), dead[0])
	}
}
