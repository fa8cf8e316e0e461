package hark

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/letter"
	"github.com/hark/hark/internal/replay"
	"github.com/hark/hark/seek"
	"github.com/hark/hark/status"
)

const (
	// replaySuffix makes the group that keeps a replay's progress from the listener's.
	replaySuffix = ".replay"
	// replayMemory is what a replay buffers, beside the runtime's budget.
	replayMemory = 4 << 20
	// replayPatience is how long Kafka may be away before a replay gives up.
	replayPatience = time.Minute
)

// A replaying is one replay in progress.
type replaying struct {
	ReplayOptions
	rt       *Runtime
	l        *listening
	working  context.Context // of calls and their dead letters
	progress *replay.Progress
	status   status.Replay

	savedAt, nextCall time.Time
}

func (r *replaying) run(ctx context.Context) (err error) {
	admin, err := r.l.admin()
	if err != nil {
		return err
	}
	defer admin.Close()
	if r.progress, err = replay.Load(ctx, admin, r.l.Group+replaySuffix, r.l.DeadLetter); err != nil {
		return err
	}
	if err := r.save(ctx); err != nil {
		return err
	}
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(r.rt.config.Grace/2, ownerPatience))
		defer cancel()
		if unsaved := r.save(last); unsaved != nil {
			r.l.feed.Logger.Error("some replayed letters will run again in the next replay", "error", unsaved)
			err = cmp.Or(err, unsaved)
		}
	}()
	for _, p := range r.progress.Partitions {
		r.status.Total += p.End - p.Start
	}
	r.report()
	for _, p := range r.progress.Partitions {
		if err := r.read(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (r *replaying) read(ctx context.Context, p *replay.Partition) error {
	if p.Start >= p.End {
		return nil
	}
	// Under "latest", a start that retention has just removed would pass over every letter.
	earliest, err := config.NewProperties(map[string]string{"auto.offset.reset": "earliest"})
	if err != nil {
		return err
	}
	reader, err := OpenReader(ctx, &config.Config{Kafka: r.l.Kafka.With(earliest), Memory: replayMemory}, ReaderOptions{
		Topics: []string{r.l.DeadLetter}, Partitions: []int32{p.Index}, From: seek.Offset(p.Start), Until: seek.Offset(p.End),
		Patience: replayPatience, Logger: r.l.feed.Logger,
	})
	if err != nil {
		return err
	}
	defer reader.Close()

	before := r.status.Read
	for stored, err := range reader.All(ctx) {
		if err == nil && p.See(stored.Offset) {
			err = r.settle(ctx, p, &stored)
		}
		if err == nil && time.Since(r.savedAt) >= r.rt.config.CommitInterval {
			err = r.save(ctx)
		}
		if err != nil {
			return err
		}
		r.status.Read = before + stored.Offset + 1 - p.Start
		r.report()
	}
	p.See(p.End)
	r.status.Read = before + p.End - p.Start
	return nil
}

// settle deals with one unfinished record of the dead-letter topic.
func (r *replaying) settle(ctx context.Context, p *replay.Partition, stored *Record[[]byte]) error {
	own, stamp, unstamped := letter.Read(stored.Headers)
	at := status.Coordinates{Topic: stamp.Topic, Partition: stamp.Partition, Offset: stamp.Offset}
	again := Message{Topic: stored.Topic, Partition: &stored.Partition, Key: stored.Key, Value: stored.Value}
	switch {
	case unstamped != nil || stamp.Group != r.l.Group:
		r.status.Foreign++
	case !r.matches(stamp, stored.Timestamp):
		if r.status.Left++; r.DryRun || p.CanLeave(stored.Offset) {
			return nil
		}
		again.Headers, again.Timestamp = stored.Headers, stored.Timestamp
		if err := r.l.letters.sendLetter(r.working, again); err != nil {
			return fmt.Errorf("moving a letter that the filters leave out: %w", err)
		}
	case r.DryRun:
		r.status.Matched++
		r.status.Letter = &status.Letter{Record: at.String(), Time: stored.Timestamp, Error: stamp.Error}
	default:
		failed, err := r.call(ctx, Record[[]byte]{
			Topic: at.Topic, Partition: at.Partition, Offset: at.Offset, Timestamp: stamp.Timestamp,
			Key: stored.Key, Value: stored.Value, Tombstone: stored.Tombstone, Headers: own, Attempt: 1, Replayed: true,
		})
		if err != nil {
			return err
		}
		if r.status.Matched++; failed == nil {
			r.status.Replayed++
			break
		}
		r.warn("a replayed record failed; dead-lettering it again", at, failed)
		stamp.Attempts, stamp.Error = stamp.Attempts+1, failed.Error()
		again.Headers = stamp.Append(own)
		if err := r.l.letters.sendLetter(r.working, again); err != nil {
			return fmt.Errorf("%s failed again, and its old letter is kept because a new one was refused: %w", at, err)
		}
		r.status.Failed++
		r.status.Letter = &status.Letter{Record: at.String(), Time: time.Now(), Error: stamp.Error}
	}
	p.Finish(stored.Offset)
	return nil
}

func (r *replaying) matches(stamp letter.Stamp, at time.Time) bool {
	return r.l.reads(stamp.Topic) && strings.Contains(stamp.Error, r.Error) &&
		!at.Before(r.From) && (r.Until.IsZero() || at.Before(r.Until))
}

// call gives a record one attempt, and waits out outages. It returns the handler's
// verdict, or else why there is none.
func (r *replaying) call(ctx context.Context, record Record[[]byte]) (failed, err error) {
	for outages := 1; ; outages++ {
		if err := sleep(ctx, time.Until(r.nextCall)); err != nil {
			return nil, err
		}
		r.nextCall = time.Now().Add(max(interval(r.Rate), interval(r.l.Rate)))
		failed, err = r.l.feed.Aside(ctx, r.working, record.Topic, record.Partition, func(ctx context.Context) error {
			return r.l.Handler.Call(ctx, record)
		})
		if err != nil {
			return nil, err
		}
		kind, wait := failure.Classify(failed)
		if kind != failure.Unavailable {
			return failed, nil
		}
		r.warn("something is unavailable; the replay waits", status.Coordinates{Topic: record.Topic, Partition: record.Partition, Offset: record.Offset}, failed)
		r.nextCall = time.Now().Add(cmp.Or(max(wait, 0), r.l.feed.Backoff.After(outages, rand.Float64())))
		r.reportWait(failed.Error())
	}
}

func (r *replaying) warn(message string, at status.Coordinates, cause error) {
	r.l.feed.Logger.Warn(message, "topic", at.Topic, "partition", at.Partition, "offset", at.Offset, "error", cause)
}

func (r *replaying) reportWait(cause string) {
	r.status.Waiting = cause
	r.report()
}

func (r *replaying) report() {
	if r.Progress != nil {
		r.Progress(r.status)
	}
	r.status.Waiting, r.status.Letter = "", nil
}

func (r *replaying) save(ctx context.Context) error {
	if r.savedAt = time.Now(); r.DryRun {
		return nil
	}
	return r.progress.Save(ctx)
}

// interval returns the time between calls at a rate, where 0 is no limit.
func interval(rate float64) time.Duration {
	if rate == 0 {
		return 0
	}
	return time.Duration(min(float64(time.Second)/rate, math.MaxInt64/2))
}

func sleep(ctx context.Context, wait time.Duration) error {
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
