package hark_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/letter"
	"github.com/hark/hark/status"
)

// A replayRig is a listener "l" of group "g" on "orders", with the dead-letter topic "dlq".
type replayRig struct {
	*harktest.Broker
	t  *testing.T
	rt *hark.Runtime

	mu       sync.Mutex
	replayed []hark.Record[[]byte]
}

func newReplayRig(t *testing.T, concurrency int, handle func(context.Context, hark.Record[[]byte]) error) *replayRig {
	r := &replayRig{Broker: harktest.NewBroker(t), t: t}
	if err := errors.Join(r.CreateTopic("orders", 2), r.CreateTopic("dlq", 2)); err != nil {
		t.Fatal(err)
	}
	r.rt = hark.NewRuntime(r.Config(), hark.Options{Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { r.rt.Close() })
	err := r.rt.Start(hark.Listener{
		Name: "l", Group: "g", Topics: []string{"orders"}, DeadLetter: "dlq", Concurrency: concurrency, RetryDelay: time.Millisecond,
		Handler: hark.Handle(func(ctx context.Context, record hark.Record[[]byte]) error {
			if record.Replayed {
				r.mu.Lock()
				r.replayed = append(r.replayed, record)
				r.mu.Unlock()
			}
			return handle(ctx, record)
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !r.rt.Status().Ready; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the listener did not join")
		}
	}
	return r
}

func succeed(context.Context, hark.Record[[]byte]) error { return nil }

// deadLetter is a letter of orders/0 in partition 0.
func deadLetter(offset int, group, cause string) hark.Message {
	stamp := letter.Stamp{Topic: "orders", Offset: int64(offset), Timestamp: time.UnixMilli(1), Group: group, Attempts: 1, Error: cause}
	return hark.Message{Topic: "dlq", Partition: new(int32(0)), Value: []byte(strconv.Itoa(offset)), Headers: stamp.Append(nil)}
}

func (r *replayRig) produce(messages ...hark.Message) {
	r.t.Helper()
	if err := r.Produce(r.t.Context(), messages...); err != nil {
		r.t.Fatal(err)
	}
}

// expect runs a replay, and checks the offsets that the handler got.
func (r *replayRig) expect(options hark.ReplayOptions, offsets ...int64) status.Replay {
	r.t.Helper()
	r.replayed = nil
	result, err := r.rt.Replay(r.t.Context(), "l", options)
	var got []int64
	for _, record := range r.replayed {
		got = append(got, record.Offset)
	}
	if err != nil || !slices.Equal(got, offsets) || result.Read != result.Total {
		r.t.Fatalf("replayed %v with %+v, %v; want %v", got, result, err, offsets)
	}
	return result
}

func TestReplayGivesTheOriginalRecordAndKeepsWhatFailsAgain(t *testing.T) {
	var fixed atomic.Bool
	r := newReplayRig(t, 0, func(_ context.Context, record hark.Record[[]byte]) error {
		switch {
		case fixed.Load():
			return nil
		case record.Replayed:
			panic("still broken")
		}
		return hark.Permanent(errors.New("broken"))
	})
	at := time.Now().Add(-time.Hour).Truncate(time.Millisecond)
	r.produce(hark.Message{Topic: "orders", Partition: new(int32(1)), Key: []byte("k"), Timestamp: at, Headers: []hark.Header{{Key: "h", Value: []byte("v")}}})
	if err := r.WaitFinished(t.Context(), "g", "orders"); err != nil {
		t.Fatal(err)
	}

	// The new letter lies past the end that this replay saw, or it would never end.
	if result := r.expect(hark.ReplayOptions{}, 0); result.Failed != 1 || result.Replayed != 0 {
		t.Errorf("got %+v", result)
	}
	letters, err := r.DeadLetters(t.Context(), "dlq")
	if err != nil || len(letters) != 2 || letters[1].Error != "panic: still broken" || letters[1].Attempts != 2 {
		t.Fatalf("letters: %+v, %v", letters, err)
	}
	fixed.Store(true)
	r.expect(hark.ReplayOptions{}, 0)
	got := r.replayed[0]
	if got.Topic != "orders" || got.Partition != 1 || !got.Timestamp.Equal(at) || !got.Tombstone || string(got.Key) != "k" ||
		len(got.Headers) != 1 || got.Headers[0].Key != "h" {
		t.Errorf("got %+v", got)
	}
	r.expect(hark.ReplayOptions{})
	if orders, _ := r.Records(t.Context(), "orders"); len(orders) != 1 {
		t.Errorf("other groups see %d records, want 1", len(orders))
	}
}

func TestReplayFiltersLeaveTheRestForLater(t *testing.T) {
	r := newReplayRig(t, 0, succeed)
	old, hourAgo := deadLetter(4, "g", "bad"), time.Now().Add(-time.Hour)
	old.Timestamp = hourAgo.Add(-time.Minute)
	r.produce(deadLetter(0, "g", "bad"), deadLetter(1, "g", "a timeout"), deadLetter(2, "other", "a timeout"), deadLetter(3, "g", "bad"), old,
		hark.Message{Topic: "dlq", Partition: new(int32(1)), Value: []byte("no stamp")})

	var listed []string
	dry := r.expect(hark.ReplayOptions{DryRun: true, Error: "bad", From: hourAgo, Progress: func(p status.Replay) {
		if p.Letter != nil {
			listed = append(listed, p.Letter.Record)
		}
	}})
	if want := (status.Replay{Total: 6, Read: 6, Matched: 2, Left: 2, Foreign: 2}); dry != want || fmt.Sprint(listed) != "[orders/0@0 orders/0@3]" {
		t.Errorf("the dry run gave %+v and %v", dry, listed)
	}
	r.expect(hark.ReplayOptions{Error: "timeout"}, 1)
	r.expect(hark.ReplayOptions{Until: hourAgo}, 4)
	r.expect(hark.ReplayOptions{}, 0, 3)
	if stored, _ := r.Records(t.Context(), "dlq"); len(stored) != 6 {
		t.Errorf("the topic has %d records, want the 6 it had", len(stored))
	}
}

func TestReplayRunsEachLetterOnceWhenTheNoteOverflows(t *testing.T) {
	const count = 16_200
	r := newReplayRig(t, 0, succeed)
	var letters []hark.Message
	var odd, even []int64
	for i := range int64(count / 2) {
		letters = append(letters, deadLetter(int(2*i), "g", "even"), deadLetter(int(2*i+1), "g", "odd"))
		even, odd = append(even, 2*i), append(odd, 2*i+1)
	}
	r.produce(letters...)
	r.expect(hark.ReplayOptions{Error: "odd"}, odd...)
	if moved := r.expect(hark.ReplayOptions{}, even...).Total - count; moved == 0 {
		t.Error("no letter was moved, so the note did not overflow")
	}
}

func TestReplayResumesAfterAnInterruptionAndWaitsOutAnOutage(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	var outages atomic.Int32
	var r *replayRig
	r = newReplayRig(t, 0, func(call context.Context, record hark.Record[[]byte]) error {
		if record.Offset == 1 {
			_, err := r.rt.Replay(call, "l", hark.ReplayOptions{})
			expectError(t, err, "replaying dlq already")
			interrupt()
		}
		if record.Offset == 2 && outages.Add(1) < 3 {
			return hark.Unavailable(errors.New("away"), 0)
		}
		return call.Err()
	})
	r.produce(deadLetter(0, "g", ""), deadLetter(1, "g", ""), deadLetter(2, "g", ""), deadLetter(3, "g", ""))
	if result, err := r.rt.Replay(ctx, "l", hark.ReplayOptions{}); !errors.Is(err, context.Canceled) || result.Replayed != 2 {
		t.Fatalf("got %+v, %v", result, err)
	}
	if result := r.expect(hark.ReplayOptions{}, 2, 2, 2, 3); result.Replayed != 2 || result.Failed != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestReplayQueuesBehindOneThatIsWindingDown(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	next := make(chan status.Replay)
	var r *replayRig
	r = newReplayRig(t, 0, func(_ context.Context, record hark.Record[[]byte]) error {
		if record.Offset == 0 {
			interrupt()
			queued := make(chan bool)
			go func() {
				result, _ := r.rt.Replay(t.Context(), "l", hark.ReplayOptions{Progress: func(p status.Replay) {
					if p.Waiting != "" {
						close(queued)
					}
				}})
				next <- result
			}()
			<-queued
		}
		return nil
	})
	r.produce(deadLetter(0, "g", ""), deadLetter(1, "g", ""))
	first, _ := r.rt.Replay(ctx, "l", hark.ReplayOptions{})
	if second := <-next; first.Replayed != 1 || second.Replayed != 1 {
		t.Errorf("got %+v, then %+v", first, second)
	}
}

func TestReplayKeepsToItsRate(t *testing.T) {
	r := newReplayRig(t, 0, succeed)
	r.produce(deadLetter(0, "g", ""), deadLetter(1, "g", ""), deadLetter(2, "g", ""))
	began := time.Now()
	if r.expect(hark.ReplayOptions{Rate: 5}, 0, 1, 2); time.Since(began) < 400*time.Millisecond {
		t.Errorf("three calls at 5 a second took %v", time.Since(began))
	}
}

func TestReplayWaitsForAHandlersSends(t *testing.T) {
	var producer *hark.Producer
	r := newReplayRig(t, 0, func(ctx context.Context, _ hark.Record[[]byte]) error {
		producer.Enqueue(ctx, hark.Message{Topic: "orders", Value: make([]byte, 2<<20)}, nil)
		return nil
	})
	producer, _ = r.rt.Producer(r.Config().Kafka)
	r.produce(deadLetter(0, "g", ""))
	if result := r.expect(hark.ReplayOptions{}, 0); result.Failed != 1 {
		t.Errorf("a refused send gave %+v", result)
	}
}

func TestReplayNeverRunsBesideARecordThatItIsOrderedWith(t *testing.T) {
	// With one slot, no partition may run beside it. With many, its own may not.
	for concurrency, partition := range map[int]int32{1: 1, 8: 0} {
		var running, live atomic.Int32
		r := newReplayRig(t, concurrency, func(_ context.Context, record hark.Record[[]byte]) error {
			if running.Add(1) > 1 {
				t.Errorf("two calls at once, at concurrency %d", concurrency)
			}
			if !record.Replayed {
				live.Add(1)
			}
			time.Sleep(time.Millisecond)
			running.Add(-1)
			return nil
		})
		var messages []hark.Message
		var offsets []int64
		for i := range 50 {
			offsets = append(offsets, int64(i))
			messages = append(messages, deadLetter(i, "g", ""))
		}
		r.produce(append(messages, slices.Repeat([]hark.Message{{Topic: "orders", Partition: &partition}}, 100_000)...)...)
		var first int32
		r.expect(hark.ReplayOptions{Progress: func(p status.Replay) {
			if p.Replayed <= 1 {
				first = live.Load()
			}
		}}, offsets...)
		if between := live.Load() - first; between < 25 {
			t.Errorf("only %d live records ran during the replay", between)
		}
	}
}

func TestStopWaitsForAReplayAndSavesItsProgress(t *testing.T) {
	called, proceed, result := make(chan bool), make(chan bool), make(chan error)
	r := newReplayRig(t, 0, func(ctx context.Context, _ hark.Record[[]byte]) error {
		called <- true
		<-proceed
		return ctx.Err()
	})
	r.produce(deadLetter(0, "g", ""), deadLetter(1, "g", ""))
	go func() {
		_, err := r.rt.Replay(t.Context(), "l", hark.ReplayOptions{})
		result <- err
	}()
	<-called
	wait, _ := r.rt.BeginStop("l")
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := wait(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the stop ended with %v during a call", err)
	}
	close(proceed)
	expectError(t, <-result, "the listener is stopping")
	if err := wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	err := r.rt.Start(hark.Listener{Name: "l", Group: "g", Topics: []string{"orders"}, DeadLetter: "dlq", Handler: hark.Handle(succeed)})
	if left, _ := r.rt.Replay(t.Context(), "l", hark.ReplayOptions{}); err != nil || left.Replayed != 1 {
		t.Errorf("the next replay gave %+v, %v", left, err)
	}
}
