package feed

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hark/hark/internal/batch"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/ledger"
	"github.com/hark/hark/internal/schedule"
)

func TestASkipDuringAPauseTakesEffectAtOnceAndMakesNoCall(t *testing.T) {
	for _, batchSize := range []int{0, 3} {
		synctest.Test(t, func(t *testing.T) {
			var called []int64
			mended := false
			s := settings(nil)
			s.Order, s.BatchSize = schedule.ByPartition, batchSize
			s.Call = func(_ context.Context, _ *Partition, tasks []*Task) error {
				if !mended {
					return failure.Mark(errBad, failure.Unavailable, 0)
				}
				for _, task := range tasks {
					called = append(called, task.Offset)
				}
				return nil
			}
			f := New(s)
			p := open(f, ledger.At(0))
			defer p.Close()
			fetch(p, 3, distinct)
			synctest.Wait()
			f.SetPaused(true)
			time.Sleep(time.Minute) // the record's wait ends, and it is due

			mended = true
			if err := f.Skip("t", 0, 0, false); err != nil {
				t.Fatal(err)
			}
			if l := describe(f); l.Totals.Skipped != 1 || l.Partitions[0].Position != 1 || l.Partitions[0].HeldCount != 0 {
				t.Errorf("after the skip: %+v", l)
			}
			f.SetPaused(false)
			if l := describe(f); l.Partitions[0].Lag != 0 || !slices.Equal(called, []int64{1, 2}) {
				t.Errorf("called %v, and then: %+v", called, l)
			}
		})
	}
}

func TestAnAsideThatWaitsIsVisibleAndCanBeGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(settings(func(context.Context, *Task) error {
			time.Sleep(30 * time.Second)
			return nil
		}))
		p := open(f, ledger.At(0))
		defer p.Close()
		fetch(p, 1, distinct)
		synctest.Wait()

		waiting, giveUp := context.WithCancel(t.Context())
		go func() {
			_, err := f.Aside(waiting, t.Context(), "t", 0, func(context.Context) error { return errBad })
			if !errors.Is(err, context.Canceled) {
				t.Errorf("the aside ended with %v", err)
			}
		}()
		if why := describe(f).Partitions[0].Waiting; !strings.Contains(why, "replayed") {
			t.Errorf("the partition waits for %q", why)
		}
		giveUp()
		if why := describe(f).Partitions[0].Waiting; why != "" {
			t.Errorf("the partition still waits for %q", why)
		}
		time.Sleep(time.Minute)
	})
}

func TestStatusCutsALongErrorAndGivesNoAgeWithoutATimestamp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(settings(func(context.Context, *Task) error { return errors.New(strings.Repeat("€", 1<<20)) }))
		p := open(f, ledger.At(0))
		defer p.Close()
		p.Want()
		p.Add(batch.Span{To: 1, Records: []batch.Record{{Timestamp: -1}}, Data: []byte{0, 0, 0}})
		p.Flush(0, 1)
		got := describe(f).Partitions[0]
		if text := got.Held[0].Error; len(text) > 9000 || !strings.HasSuffix(text, "€…") || !got.Oldest.IsZero() {
			t.Errorf("the error has %d bytes, and the record is from %v", len(text), got.Oldest)
		}
	})
}
