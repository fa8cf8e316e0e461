package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/internal/schedule"
	"github.com/hark/hark/status"
)

const (
	defaultFetchWait = 500 * time.Millisecond
	// reclaimTime is how long memory stays full before partitions must give some back.
	reclaimTime = 200 * time.Millisecond
	// quietFailures is how many retriable failures in a row are taken for a change of leader.
	quietFailures = 4
)

var fetchBackoff = schedule.Backoff{First: 100 * time.Millisecond, Max: 5 * time.Second}

// A fetcher reads some partitions from one broker, one request at a time.
type fetcher struct {
	*session
	broker  int32
	routes  map[*reading]route
	cursors []*cursor
	byID    map[answerID]*cursor
	wake    signal
	stop    context.CancelFunc
	stopped chan struct{}

	maxWait    time.Duration
	memoryFull time.Time // since when, or zero
	watchedAt  time.Time
	known      fetchSession
	decoder    decoder
}

// A cursor is a reading in the hands of one fetcher.
type cursor struct {
	*reading
	route
	next, room int64 // as the partition last wanted
	told       ask   // what the broker's fetch session holds; zero if nothing
}

// fetchState is what passes from one fetcher of a reading to the next.
type fetchState struct {
	open      bool
	ended     bool  // it is being reopened
	checked   bool  // against the log of the leader in checkedAt
	checkedAt int32 // a leader epoch
	epoch     int32 // of the last batch read
	readTo    int64
	until     int64 // the end of its window
	bytes     int32 // the most to ask for, after responses that held more than fitted
	failures  int
	retryAt   time.Time
	fullSince time.Time // it has had no room since then
}

func newFetcher(s *session, broker int32, routes map[*reading]route, stop context.CancelFunc) *fetcher {
	f := &fetcher{
		session: s, broker: broker, routes: routes, byID: map[answerID]*cursor{},
		wake: newSignal(), stop: stop, stopped: make(chan struct{}),
		maxWait: cmp.Or(s.Consumer.FetchMaxWait, defaultFetchWait),
	}
	f.decoder.init(s.client, s.maxBatchBytes())
	for r, route := range routes {
		c := &cursor{reading: r, route: route}
		f.cursors = append(f.cursors, c)
		f.byID[answerID{topic: r.topic.name, index: r.index}] = c
		f.byID[answerID{id: route.topicID, index: r.index}] = c
		r.wake.Store(&f.wake)
		r.checked = r.checked && r.checkedAt == route.leader.epoch
		r.retryAt = time.Time{}
	}
	slices.SortFunc(f.cursors, func(a, b *cursor) int {
		return cmp.Or(cmp.Compare(a.topic.name, b.topic.name), cmp.Compare(a.index, b.index))
	})
	return f
}

func (f *fetcher) run(ctx context.Context) {
	about := subject{aspect: fetching, index: f.broker}
	defer close(f.stopped)
	defer f.troubles.note(about, nil)
	for failures := 0; ; {
		err := f.step(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			if failures > 0 {
				f.report(about, nil)
			}
			failures = 0
			continue
		}
		f.forgetSession()
		f.refresh.send()
		for _, c := range f.cursors {
			f.leaveFollower(c)
		}
		if failures++; failures > 1 { // an idle connection that was closed fails once
			f.report(about, fmt.Errorf("fetching from broker %d: %w", f.broker, err))
		}
		sleep(ctx, fetchBackoff.After(failures, rand.Float64()), nil)
	}
}

// step makes one fetch, or waits until one might make sense.
func (f *fetcher) step(ctx context.Context) error {
	now := time.Now()
	f.stats.update(func(stats *status.Member) { stats.LastPoll = now })
	if err := f.check(ctx, now); err != nil {
		return err
	}
	wanted, wait := f.plan(now)
	if err := f.watchEnds(ctx, now); err != nil {
		return err
	}
	if !wanted {
		sleep(ctx, f.maxWait, f.wake)
		return nil
	}
	if !f.hasMemory(now) {
		sleep(ctx, f.patience(now.Sub(f.memoryFull)), nil)
		return nil
	}
	return f.fetch(ctx, wait)
}

// plan asks each partition what it wants, and returns whether any does and how
// long the broker may hold the request.
//
// A request in flight cannot be changed. So while a partition is left out, the
// wait is kept below the time that its buffer is likely to last.
func (f *fetcher) plan(now time.Time) (wanted bool, wait time.Duration) {
	wait = f.maxWait
	for _, c := range f.cursors {
		c.room = 0
		if !c.checked || c.ended || now.Before(c.retryAt) {
			continue
		}
		if c.next, c.room = c.partition.Want(); c.next >= c.until {
			c.room = 0
			continue
		}
		if c.room > 0 {
			wanted, c.fullSince = true, time.Time{}
			continue
		}
		if c.fullSince.IsZero() {
			c.fullSince = now
		}
		wait = min(wait, f.patience(now.Sub(c.fullSince)))
	}
	return wanted, wait
}

// patience returns how long to wait for something that has been awaited so long already.
func (f *fetcher) patience(waited time.Duration) time.Duration {
	return min(max(waited/2, time.Millisecond), f.maxWait)
}

// hasMemory reports whether a fetch is worth making.
func (f *fetcher) hasMemory(now time.Time) bool {
	switch {
	case f.Memory.Free() >= min(f.Memory.Limit()/8, defaultPartitionBytes):
		f.memoryFull = time.Time{}
		return true
	case f.memoryFull.IsZero():
		f.memoryFull = now
	case now.Sub(f.memoryFull) >= reclaimTime:
		f.Memory.Reclaim()
		return f.Memory.Free() > 0
	}
	return false
}

// stumble leaves a partition out for a while after an error of its own.
func (f *fetcher) stumble(c *cursor, err error) {
	c.failures++
	c.retryAt = time.Now().Add(fetchBackoff.After(c.failures, rand.Float64()))
	if _, fromBroker := errors.AsType[*kerr.Error](err); fromBroker {
		f.refresh.send()
		f.leaveFollower(c)
	}
	passing := kerr.IsRetriable(err) || errors.Is(err, kerr.FencedLeaderEpoch) || errors.Is(err, kerr.OffsetOutOfRange)
	if !passing || c.failures > quietFailures {
		f.report(c.subject(), fmt.Errorf("reading %v: %w", c.reading, err))
	}
}

func (f *fetcher) recovered(c *cursor) {
	if c.failures > 0 {
		c.failures = 0
		f.report(c.subject(), nil)
	}
}

// follow moves a partition to the replica that its leader names for our rack.
func (f *fetcher) follow(c *cursor, broker int32) {
	c.follower.Store(&follower{broker, time.Now().Add(f.client.OptValue(kgo.MetadataMaxAge).(time.Duration))})
	c.retryAt = time.Now().Add(retryTime)
	f.changed.send()
}

func (f *fetcher) leaveFollower(c *cursor) {
	if c.follower.Swap(nil) != nil {
		f.changed.send()
	}
}
