package faults

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/e2e/faults/history"
)

// watchCommits writes each commit that it sees to a history, until ctx ends.
func watchCommits(ctx context.Context, admin *kadm.Client, group string, into io.Writer) {
	last := map[history.Partition]kadm.Offset{}
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		commits, _ := admin.FetchOffsets(ctx, group) // the coordinator may be down
		commits.Each(func(c kadm.OffsetResponse) {
			if p := (history.Partition{Topic: c.Topic, Index: c.Partition}); c.Err == nil && c.At >= 0 && last[p] != c.Offset {
				last[p] = c.Offset
				fmt.Fprintln(into, "commit", c.Topic, c.Partition, c.At, time.Now().UnixMilli(), c.Metadata)
			}
		})
	}
}

// awaitEvent waits until the history holds a text.
func (r *round) awaitEvent(text string) {
	cluster.Await(r.T, "the event "+text, func() bool {
		events, err := os.ReadFile(r.history.Name())
		must(r.T, err)
		return bytes.Contains(events, []byte(text))
	})
}

// awaitNoLag waits until the group's commits are at the end of every log.
func awaitNoLag(t *testing.T, admin *kadm.Client, group string, topics ...string) {
	t.Helper()
	insist(t, "waiting for lag to reach zero", func(ctx context.Context) error {
		ends, unlisted := admin.ListEndOffsets(ctx, topics...)
		commits, unfetched := admin.FetchOffsets(ctx, group)
		err := errors.Join(unlisted, ends.Error(), unfetched)
		ends.Each(func(end kadm.ListedOffset) {
			if commit, exists := commits.Lookup(end.Topic, end.Partition); !exists || commit.At != end.Offset {
				err = errors.Join(err, fmt.Errorf("%s/%d is at %d of %d", end.Topic, end.Partition, commit.At, end.Offset))
			}
		})
		return err
	})
}

// readAll gives each committed record of some topics to a function. The client must not be reading yet.
func readAll(t *testing.T, client *kgo.Client, topics []string, each func(*kgo.Record)) {
	t.Helper()
	left := map[history.Partition]int64{}
	insist(t, "listing offsets", func(ctx context.Context) error {
		admin := kadm.NewClient(client)
		starts, noStarts := admin.ListStartOffsets(ctx, topics...)
		ends, noEnds := admin.ListEndOffsets(ctx, topics...)
		ends.Each(func(end kadm.ListedOffset) {
			if start, _ := starts.Lookup(end.Topic, end.Partition); start.Offset < end.Offset {
				left[history.Partition{Topic: end.Topic, Index: end.Partition}] = end.Offset
			}
		})
		return errors.Join(noStarts, noEnds, starts.Error(), ends.Error())
	})
	client.AddConsumeTopics(topics...)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	for len(left) > 0 {
		for records := client.PollFetches(ctx).RecordIter(); !records.Done(); {
			r := records.Next()
			if p := (history.Partition{Topic: r.Topic, Index: r.Partition}); r.Offset+1 >= left[p] {
				delete(left, p)
			}
			if !r.Attrs.IsControl() {
				each(r)
			}
		}
		if ctx.Err() != nil {
			t.Fatalf("the ends of these logs were not reached: %v", left)
		}
	}
}

var readCommitted = []kgo.Opt{kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords()}

// kept returns what the round's logs hold now.
func (r *round) kept() (kept []history.Kept) {
	deadLettered := map[history.Record]int64{}
	readAll(r.T, r.client(r.T, readCommitted...), []string{r.topics.deadLetters}, func(letter *kgo.Record) {
		headers := map[string]string{}
		for _, h := range letter.Headers {
			headers[h.Key] = string(h.Value)
		}
		index, noIndex := strconv.ParseInt(headers["hark.partition"], 10, 32)
		offset, noOffset := strconv.ParseInt(headers["hark.offset"], 10, 64)
		must(r.T, errors.Join(noIndex, noOffset))
		record := history.Record{Topic: headers["hark.topic"], Index: int32(index), Offset: offset, ID: idOf(letter.Value)}
		if record.ID%int64(10*r.rarity) != 0 {
			r.Errorf("%v is not poisoned, but was dead-lettered: %s", record, headers["hark.error"])
		}
		if at := letter.Timestamp.UnixMilli(); deadLettered[record] == 0 || at < deadLettered[record] {
			deadLettered[record] = at
		}
	})
	missing := r.inMain.Load()
	readAll(r.T, r.client(r.T, readCommitted...), r.topics.read(), func(k *kgo.Record) {
		if k.Topic == r.topics.main {
			missing--
		}
		record := history.Record{Topic: k.Topic, Index: k.Partition, Offset: k.Offset, ID: idOf(k.Value)}
		kept = append(kept, history.Kept{Record: record, Key: string(k.Key), DeadLettered: deadLettered[record]})
	})
	if missing > 0 {
		r.Errorf("%d acknowledged records were not read back, and so would go unchecked", missing)
	}
	return kept
}
