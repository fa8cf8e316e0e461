package feed

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hark/hark/internal/batch"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/ledger"
	"github.com/hark/hark/internal/schedule"
	"github.com/hark/hark/status"
)

// These tests run on synctest's clock, so a sleep takes no time and is exact.

var errBad = errors.New("bad record")

func settings(call func(ctx context.Context, t *Task) error) Settings {
	return Settings{
		Call:  func(ctx context.Context, _ *Partition, tasks []*Task) error { return call(ctx, tasks[0]) },
		Order: schedule.ByKey, Concurrency: 8, Timeout: time.Minute,
		Backoff: schedule.Backoff{First: time.Second, Max: 10 * time.Second}, Attempts: 3,
		Memory: NewMemory(1 << 30), Logger: slog.New(slog.DiscardHandler),
	}
}

func open(f *Feed, from ledger.Checkpoint) *Partition {
	return f.Open(Origin{Topic: "t", From: from, Owned: func(time.Time) bool { return true }, OnRoom: func() {}, OnDue: func() {}})
}

// fetch adds the log up to an offset. Offsets whose key is "" hold no record.
func fetch(p *Partition, to int64, key func(offset int64) string) {
	for next, _ := p.Want(); next < to; {
		span := batch.Span{From: next, To: min(next+50, to)}
		for offset := span.From; offset < span.To; offset++ {
			if k := key(offset); k != "" {
				span.Records = append(span.Records, batch.Record{Offset: offset, At: uint32(len(span.Data))})
				span.Data = append(append(binary.AppendVarint(span.Data, int64(len(k))), k...), 0, 0)
			}
		}
		p.Add(span)
		next = span.To
	}
	p.Flush(0, to)
}

func distinct(offset int64) string { return fmt.Sprint(offset) }

func describe(f *Feed) (l status.Listener) {
	synctest.Wait()
	f.Describe(&l)
	return l
}

// A trial is one partition that passes from owner to owner, under handlers that
// are slow and fail at random.
type trial struct {
	*testing.T
	order schedule.Order

	mu       sync.Mutex
	random   *rand.Rand
	finished map[int64]bool
}

const trialRecords = 800

func (*trial) key(offset int64) string {
	if offset%11 >= 9 {
		return ""
	}
	return "abcdefghijklmnopq"[offset*offset%17:][:1]
}

func (tr *trial) draw(n int) int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.random.IntN(n)
}

func (tr *trial) finish(offset int64) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.finished[offset] {
		tr.Errorf("offset %d is finished twice", offset)
	}
	for earlier := range offset {
		sameLane := tr.order == schedule.ByPartition || tr.order == schedule.ByKey && tr.key(earlier) == tr.key(offset)
		if sameLane && tr.key(earlier) != "" && !tr.finished[earlier] {
			tr.Errorf("offset %d overtakes %d", offset, earlier)
		}
	}
	tr.finished[offset] = true
}

func (tr *trial) call(_ context.Context, _ *Partition, tasks []*Task) error {
	switch tr.draw(60) {
	case 0:
		return errBad
	case 1:
		return failure.Mark(errBad, failure.Permanent, 0)
	case 2:
		return failure.Mark(errBad, failure.Unavailable, 0)
	case 3:
		panic("bad record")
	case 4:
		runtime.Goexit()
	case 5, 6:
		time.Sleep(time.Duration(tr.draw(2000)) * time.Millisecond)
	}
	for _, t := range tasks {
		tr.finish(t.Offset)
	}
	return nil
}

func (tr *trial) deadLetter(_ context.Context, l Letter) error {
	if time.Sleep(50 * time.Millisecond); tr.draw(3) == 0 {
		return errors.New("refused")
	}
	tr.finish(l.Offset)
	return nil
}

// commit checks that a checkpoint covers only finished records, and if exact, all of them.
func (tr *trial) commit(p *Partition, exact bool) ledger.Checkpoint {
	progress := p.Progress()
	p.Acknowledge(progress)
	covered := ledger.New(progress.Checkpoint)
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for offset := range int64(trialRecords) {
		if is := covered.Finished(offset); tr.key(offset) != "" && is != tr.finished[offset] && (is || exact) {
			tr.Fatalf("offset %d: committed is %v, but finished is %v", offset, is, !is)
		}
	}
	return progress.Checkpoint
}

func TestEveryRecordFinishesOnceAndInOrder(t *testing.T) {
	for seed := range uint64(18) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tr := &trial{T: t, order: schedule.Order(seed % 3), random: rand.New(rand.NewPCG(seed, 0)), finished: map[int64]bool{}}
				s := settings(nil)
				s.Call, s.DeadLetter, s.Order, s.Memory = tr.call, tr.deadLetter, tr.order, NewMemory(20<<10)
				s.BatchSize, s.BatchWait, s.MaxUncommitted = int(seed/3%2*7), time.Millisecond, int(seed/6*25)
				f := New(s)
				p := open(f, ledger.At(0))
				for rounds := 0; tr.commit(p, false).Offset < trialRecords; rounds++ {
					if rounds > 5000 {
						t.Fatalf("stuck: %+v", describe(f))
					}
					next, _ := p.Want()
					fetch(p, min(next+int64(tr.draw(200)), trialRecords), tr.key)
					time.Sleep(time.Duration(tr.draw(1000)) * time.Millisecond)
					switch tr.draw(8) {
					case 0:
						s.Memory.Reclaim()
					case 1:
						<-p.Drain()
						p.Close()
						p = open(f, tr.commit(p, true))
					}
				}
				if used := s.Memory.Limit() - s.Memory.Free(); used != 0 {
					t.Errorf("%d bytes are still charged", used)
				}
			})
		})
	}
}

func TestASlowCallDoesNotHoldUpTheRestOfItsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(settings(func(ctx context.Context, task *Task) error {
			if task.Offset == 5000 {
				<-ctx.Done()
			}
			return nil
		}))
		p := open(f, ledger.At(0))
		defer p.Close()
		fetch(p, 6000, distinct)
		time.Sleep(2 * patience)
		if got, want := p.Progress(), (ledger.Checkpoint{Offset: 5000, Finished: []ledger.Range{{From: 5001, To: 6000}}}); !got.Equal(want) {
			t.Errorf("progress is %v, want %v", got, want)
		}
	})
}

func TestRetriesDoubleAndAPermanentFailureWaitsLongest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []time.Duration
		last := time.Now()
		f := New(settings(func(_ context.Context, task *Task) error {
			waits, last = append(waits, time.Since(last)), time.Now()
			return []error{errBad, errBad, failure.Mark(errBad, failure.Permanent, 0), nil}[task.Attempts]
		}))
		fetch(open(f, ledger.At(0)), 1, distinct)
		time.Sleep(time.Minute)
		synctest.Wait()
		longest := []time.Duration{0, time.Second, 2 * time.Second, 10 * time.Second}
		if !slices.EqualFunc(waits, longest, func(got, most time.Duration) bool { return got <= most && got >= most/5*4 }) {
			t.Errorf("the waits are %v, want up to a fifth less than %v", waits, longest)
		}
	})
}

func TestATimeoutUsesAnAttemptUnlessSomethingElseTookTheTime(t *testing.T) {
	outage := failure.Mark(errBad, failure.Unavailable, 0)
	for name, c := range map[string]struct {
		before   func(context.Context)
		result   error
		attempts int
	}{
		"late success": {attempts: 1},
		"late outage":  {result: outage, attempts: 1},
		"registry":     {result: failure.Decoding("value", 0, outage)},
		"late schema":  {before: Excuse},
		"send":         {before: func(ctx context.Context) { BeginSend(ctx) }},
		"slow send": {before: func(ctx context.Context) {
			defer BeginSend(ctx)(nil)
			time.Sleep(59 * time.Second)
		}},
		"finished send": {before: func(ctx context.Context) { BeginSend(ctx)(nil) }, attempts: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := New(settings(func(ctx context.Context, _ *Task) error {
					if c.before != nil {
						c.before(ctx)
					}
					<-ctx.Done()
					return c.result
				}))
				p := open(f, ledger.At(0))
				defer p.Close()
				fetch(p, 1, distinct)
				time.Sleep(time.Minute)
				if held := describe(f).Partitions[0].Held; len(held) != 1 || held[0].Attempts != c.attempts {
					t.Errorf("held: %+v, want one with %d attempts", held, c.attempts)
				}
			})
		})
	}
}

func TestARecordIsNotFinishedBeforeItsSends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ends := make(chan func(error), 1)
		f := New(settings(func(ctx context.Context, _ *Task) error {
			ends <- BeginSend(ctx)
			return nil
		}))
		fetch(open(f, ledger.At(0)), 1, distinct)
		for _, result := range []error{errBad, nil} {
			end := <-ends
			if position := describe(f).Partitions[0].Position; position != 0 {
				t.Fatalf("the position is %d before any send was acknowledged", position)
			}
			end(result)
		}
		if l := describe(f); l.Partitions[0].Position != 1 || l.Totals.Failures != 1 {
			t.Errorf("status: %+v, want position 1 after one failure", l)
		}
	})
}

func TestOperatorsRetryAndSkipHeldRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		letters := make(chan Letter, 3)
		s := settings(func(context.Context, *Task) error { return failure.Mark(errBad, failure.Unavailable, time.Hour) })
		s.DeadLetter = func(_ context.Context, l Letter) error { letters <- l; return nil }
		f := New(s)
		p := open(f, ledger.At(0))
		defer p.Close()
		fetch(p, 3, distinct)
		synctest.Wait()
		if n := f.Retry(); n != 3 || describe(f).Totals.Outages != 6 {
			t.Fatalf("Retry woke %d records: %+v", n, describe(f))
		}
		if err := errors.Join(f.Skip("t", 0, 0, true), f.Skip("t", 0, 1, false)); err != nil {
			t.Fatal(err)
		}
		l := describe(f)
		if l.Partitions[0].Position != 2 || l.Totals.DeadLettered != 1 || l.Totals.Skipped != 1 {
			t.Errorf("status: %+v", l)
		}
		if letter := <-letters; letter.Offset != 0 || !strings.Contains(letter.Cause.Error(), "skipped by an operator: bad record") {
			t.Errorf("the dead letter is %+v", letter)
		}
		if finished, foreign := f.Skip("t", 0, 1, false), f.Skip("t", 1, 0, false); finished == nil || !errors.Is(foreign, ErrNotAssigned) {
			t.Errorf("skipping a finished record gave %v, and one of another's partition %v", finished, foreign)
		}
	})
}

func TestTheRateHoldsAcrossPartitions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := settings(func(context.Context, *Task) error { return nil })
		s.Rate = 2500
		f := New(s)
		for range 3 {
			p := open(f, ledger.At(0))
			defer p.Close()
			fetch(p, 5000, distinct)
		}
		time.Sleep(2 * time.Second)
		if handled := describe(f).Totals.Handled; handled < 4990 || handled > 5010 {
			t.Errorf("%d records in 2 seconds at 2,500 a second", handled)
		}
	})
}

func TestAFloodOfFailuresIsSummedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		s := settings(func(context.Context, *Task) error { return failure.Mark(errBad, failure.Unavailable, time.Hour) })
		s.Logger = slog.New(slog.NewTextHandler(&log, nil))
		p := open(New(s), ledger.At(0))
		defer p.Close()
		fetch(p, 5000, distinct)
		time.Sleep(2 * time.Second)
		synctest.Wait()
		if lines := strings.Count(log.String(), "\n"); lines != floodLines+1 || !strings.Contains(log.String(), "count=4900") {
			t.Errorf("the log has %d lines, and ends %s", lines, log.String()[max(log.Len()-200, 0):])
		}
	})
}

func TestAnOutageHoldsNoMoreRecordsThanMemoryAllows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const records = 5000
		mended := time.Now().Add(time.Minute)
		s := settings(func(context.Context, *Task) error {
			if time.Now().Before(mended) {
				return failure.Mark(errBad, failure.Unavailable, 0)
			}
			return nil
		})
		s.Memory = NewMemory(1 << 20)
		f := New(s)
		fetch(open(f, ledger.At(0)), records, distinct)
		time.Sleep(30 * time.Second)
		if p := describe(f).Partitions[0]; s.Memory.Free() < 0 || !strings.Contains(p.Waiting, "held records") {
			t.Errorf("%d records are held in %d bytes, and it waits because %q", p.HeldCount, p.BufferedBytes, p.Waiting)
		}
		time.Sleep(time.Minute)
		if position := describe(f).Partitions[0].Position; position != records {
			t.Errorf("the position is %d after the outage, want %d", position, records)
		}
	})
}

func TestAnErrorThatPanicsIsAFailedAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(settings(func(context.Context, *Task) error { return (*panicError)(nil) }))
		p := open(f, ledger.At(0))
		defer p.Close()
		fetch(p, 1, distinct)
		if held := describe(f).Partitions[0].Held; len(held) != 1 || !strings.Contains(held[0].Error, "nil pointer") {
			t.Errorf("held: %+v, want one that panicked", held)
		}
	})
}
