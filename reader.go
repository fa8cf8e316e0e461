package hark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/member"
	"github.com/hark/hark/seek"
	"github.com/hark/hark/status"
)

const (
	// readerGrace is short, because a rebalance waits that long for a caller that has paused.
	readerGrace = 5 * time.Second
	// readerWatch is how often a waiting reader looks for trouble.
	readerWatch = 25 * time.Millisecond
)

// ErrTimeout says that no record came within [ReaderOptions.Timeout]. The reader can go on.
var ErrTimeout = errors.New("no record came within the timeout")

// ReaderOptions says what a [Reader] reads. Only Topics is required.
type ReaderOptions struct {
	Topics []string
	// Group shares the partitions with other readers, and resumes at the group's
	// commits. Without one, whatever group.id says, the reader commits nothing.
	Group string
	// Partitions limits a reader without a group to some partitions.
	Partitions []int32
	// From is where a partition without a commit starts. The default is what
	// auto.offset.reset says: the beginning, the end, or an error.
	From seek.Place
	// Until makes the reader end there with [io.EOF], and at the latest where the log
	// ended when it was opened. A reader with a group cannot end at a time.
	Until seek.Place
	// Timeout is the silence after which a read gives [ErrTimeout]. Time spent
	// joining the group or waiting for a broker does not count. The default is none.
	Timeout time.Duration
	// Patience is how long an outage may last before it is an error. The default is
	// Timeout, but at least 30 seconds; without either the reader waits for ever.
	Patience time.Duration
	// ExplicitCommit leaves all commits to [Reader.Commit]. Otherwise the reader also
	// commits at the configured interval, at a rebalance and at [Reader.Close].
	ExplicitCommit bool
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// A Reader gives records to a caller that asks for them, each partition's in order.
//
// A record is finished, and so may be committed, once the caller has come back for
// more, or has called [Reader.Commit] or [Reader.Keep]. One that was only fetched ahead
// never is. A caller may pause for as long as it likes without leaving its group.
//
// A Reader is not safe for concurrent use, except for [Reader.Ranges].
type Reader struct {
	options      ReaderOptions
	puller       *feed.Puller
	member       *member.Member
	subscription *member.Subscription
	closed       bool
	close        func() error
}

// OpenReader returns a reader once each of its partitions has a position, so that
// it gets all that is written from then on. ctx bounds only the opening.
func OpenReader(ctx context.Context, cfg *config.Config, options ReaderOptions) (*Reader, error) {
	if err := options.check(cfg.Kafka); err != nil {
		return nil, fmt.Errorf("opening a reader: %w", err)
	}
	connect, err := cfg.Kafka.ClientOptions()
	if err != nil {
		return nil, err
	}
	if options.Patience == 0 && options.Timeout > 0 {
		options.Patience = max(options.Timeout, 30*time.Second)
	}
	logger, memory := cmp.Or(options.Logger, slog.Default()), feed.NewMemory(cmp.Or(max(cfg.Memory, 0), defaultMemory))
	r := &Reader{options: options, puller: feed.NewPuller(feed.Settings{Memory: memory, Logger: logger})}
	r.subscription = &member.Subscription{
		Feed: r.puller.Feed, Topics: slices.Compact(slices.Sorted(slices.Values(options.Topics))),
		Partitions: slices.Clone(options.Partitions), From: options.From, Until: options.Until,
	}
	r.member = member.Start(member.Settings{
		Group: options.Group, ClientOptions: connect, Consumer: cfg.Kafka.Consumer(),
		Grace:          cmp.Or(max(cfg.Grace, 0), readerGrace),
		CommitInterval: cmp.Or(max(cfg.CommitInterval, 0), defaultCommitInterval), ExplicitCommit: options.ExplicitCommit,
		Memory: memory, Logger: logger,
	})
	r.close = sync.OnceValue(func() error { return r.member.Close(context.Background()) })
	r.member.Subscribe(r.subscription)
	if err := r.await(ctx, 0, func(placed bool) bool { return placed }); err != nil {
		_ = r.Close() // nothing was read
		return nil, err
	}
	return r, nil
}

func (o *ReaderOptions) check(properties config.Properties) error {
	switch {
	case !properties.Enabled():
		return config.ErrDisabled
	case len(o.Topics) == 0:
		return errors.New("it has no topic")
	case o.Group != "" && len(o.Partitions) > 0:
		return errors.New("a group shares the partitions out itself; choose a group or partitions, not both")
	case o.Group != "" && o.Until.Kind == seek.ByTime:
		return errors.New("ending at a time passes over later records, which a group would commit unread; use no group")
	}
	return checkTopicNames(o.Topics)
}

// Next returns the next record. It gives [ErrTimeout] after a silence, and [io.EOF]
// at [ReaderOptions.Until]. After any error the reader can go on or be closed.
func (r *Reader) Next(ctx context.Context) (record Record[[]byte], err error) {
	err = r.read(ctx, func() bool {
		p, task := r.puller.Next()
		if task != nil {
			fill(&record, p, task)
		}
		return task != nil
	})
	return record, err
}

// NextBatch appends up to limit records to batch. It waits, as [Reader.Next] does,
// only while it has none.
func (r *Reader) NextBatch(ctx context.Context, batch []Record[[]byte], limit int) ([]Record[[]byte], error) {
	given := len(batch)
	err := r.read(ctx, func() bool {
		r.puller.Batch(max(limit, 1), func(p *feed.Partition, tasks []*feed.Task) {
			at := len(batch)
			batch = append(batch, make([]Record[[]byte], len(tasks))...)
			for i, task := range tasks {
				fill(&batch[at+i], p, task)
			}
		})
		return len(batch) > given
	})
	return batch, err
}

// All returns the records that [Reader.Next] gives. It ends quietly at [io.EOF], and
// after yielding any other error.
func (r *Reader) All(ctx context.Context) iter.Seq2[Record[[]byte], error] {
	return func(yield func(Record[[]byte], error) bool) {
		for {
			record, err := r.Next(ctx)
			if errors.Is(err, io.EOF) || !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// read calls pull until it finds something.
func (r *Reader) read(ctx context.Context, pull func() bool) error {
	if r.closed {
		return errors.New("the reader is closed")
	}
	if err := ctx.Err(); err != nil {
		r.puller.Settle(feed.Everything)
		return err
	}
	if pull() {
		return nil
	}
	ended := false
	err := r.await(ctx, r.options.Timeout, func(placed bool) bool {
		if pull() {
			return true
		}
		ended = placed && r.options.Until.Kind != seek.Unset &&
			!slices.ContainsFunc(r.puller.Ranges(), func(p status.Range) bool { return p.Position < p.Until })
		return ended
	})
	if ended {
		return io.EOF
	}
	return err
}

// await waits until done, which is told whether all partitions have a position.
func (r *Reader) await(ctx context.Context, timeout time.Duration, done func(placed bool) bool) error {
	watch := time.NewTicker(readerWatch)
	defer watch.Stop()
	for silentSince, wellAt := time.Now(), time.Now(); ; {
		standing, now := r.member.Standing(r.subscription), time.Now()
		if standing.Trouble == nil {
			wellAt = now
		}
		switch {
		case done(standing.Placed):
			return nil
		case standing.Hopeless, r.options.Patience > 0 && now.Sub(wellAt) >= r.options.Patience:
			return standing.Trouble
		case !standing.Placed:
			silentSince = now
		case timeout > 0 && now.Sub(silentSince) >= timeout:
			return ErrTimeout
		}
		select {
		case <-r.puller.Changed:
		case <-watch.C:
		case <-ctx.Done():
			if standing.Trouble != nil {
				return fmt.Errorf("%w while waiting for Kafka: %w", ctx.Err(), standing.Trouble)
			}
			return ctx.Err()
		}
	}
}

// Keep finishes the first n records that the last read gave, and takes the others
// back, for later reads to give again. It is for a caller that stops within a batch.
func (r *Reader) Keep(n int) { r.puller.Settle(max(n, 0)) }

// Commit finishes every record given so far, the last too, and returns once the
// broker has the commit. It does nothing for a reader without a group.
func (r *Reader) Commit(ctx context.Context) error {
	r.puller.Settle(feed.Everything)
	r.Withhold(false)
	return r.member.Commit(ctx)
}

// Withhold stops or resumes all commits, for a caller that gathers several reads
// into one unit of work. A rebalance or a Close meanwhile repeats those records.
// [Reader.Commit] resumes commits too.
func (r *Reader) Withhold(on bool) { r.member.Withheld.Store(on) }

// Ranges returns how far the reader has come in each of its partitions.
func (r *Reader) Ranges() []status.Range {
	ranges := r.puller.Ranges()
	slices.SortFunc(ranges, func(a, b status.Range) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return ranges
}

// Close leaves the group. Unless commits are explicit, it first commits the records
// that the caller has come back from, which the last one is not. It may be repeated.
func (r *Reader) Close() error {
	r.closed = true
	r.puller.Settle(0)
	return r.close()
}
