// Package replay owns which dead letters have been replayed. That is kept as the
// commits of a group with no members, with the same notes as a listener's, so a
// filter can pass over letters and leave them for a later replay.
//
// It imports ledger.
package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hark/hark/internal/ledger"
)

// Progress is one group's progress through one dead-letter topic.
type Progress struct {
	Partitions   []*Partition
	admin        *kadm.Client
	group, topic string
}

// A Partition is the part of a log that one replay reads: from Start up to End.
type Partition struct {
	Index      int32
	Start, End int64

	log    ledger.Log
	ledger *ledger.Ledger
	next   int64 // after the last record that was seen
	saved  ledger.Checkpoint
}

// Load fixes the end of each partition, and reads the commits.
func Load(ctx context.Context, admin *kadm.Client, group, topic string) (*Progress, error) {
	topics, err := admin.ListTopics(ctx, topic)
	if err = errors.Join(err, topics.Error()); err != nil {
		return nil, fmt.Errorf("looking up the dead-letter topic %q: %w", topic, err)
	}
	starts, startErr := admin.ListStartOffsets(ctx, topic)
	ends, endErr := admin.ListCommittedOffsets(ctx, topic)
	if err := errors.Join(startErr, endErr, starts.Error(), ends.Error()); err != nil {
		return nil, fmt.Errorf("listing the offsets of %q: %w", topic, err)
	}
	commits, err := admin.FetchOffsets(ctx, group)
	if err = errors.Join(err, commits.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("reading the progress of earlier replays from group %q: %w", group, err)
	}

	progress := &Progress{admin: admin, group: group, topic: topic}
	for _, detail := range topics[topic].Partitions.Sorted() {
		start, hasStart := starts.Lookup(topic, detail.Partition)
		end, hasEnd := ends.Lookup(topic, detail.Partition)
		if !hasStart || !hasEnd {
			return nil, fmt.Errorf("the broker gave no offsets for %s/%d; try again", topic, detail.Partition)
		}
		log := ledger.Log{TopicID: topics[topic].ID.String(), Partition: detail.Partition}
		from := ledger.At(start.Offset)
		if commit, ok := commits.Lookup(topic, detail.Partition); ok && commit.At >= 0 {
			noted := ledger.ReadNote(log, commit.At, ledger.NoEpoch, commit.Metadata).Checkpoint
			// Progress past the end is of a log that has since been truncated, at a place unknown.
			if noted.Reach() <= end.Offset {
				from = noted
			}
		}
		p := &Partition{Index: detail.Partition, End: end.Offset, log: log, ledger: ledger.New(from), saved: ledger.At(-1)}
		p.ledger.Finish(ledger.Range{From: 0, To: start.Offset})
		p.Start, p.next = p.ledger.Position(), p.ledger.Position()
		progress.Partitions = append(progress.Partitions, p)
	}
	return progress, nil
}

// Save commits what has changed. The first time, it commits every partition, which
// shows whether commits are allowed and puts off their expiry.
func (p *Progress) Save(ctx context.Context) error {
	// A request for each keeps it small, however many partitions have a long note.
	for _, partition := range p.Partitions {
		now := partition.ledger.Checkpoint()
		if now.Equal(partition.saved) {
			continue
		}
		var offsets kadm.Offsets
		offsets.Add(kadm.Offset{
			Topic: p.topic, Partition: partition.Index, At: now.Offset, LeaderEpoch: ledger.NoEpoch,
			Metadata: ledger.Note{Checkpoint: now}.Text(partition.log),
		})
		if err := p.admin.CommitAllOffsets(ctx, p.group, offsets); err != nil {
			return fmt.Errorf("saving the replay's progress in group %q: %w", p.group, err)
		}
		partition.saved = now
	}
	return nil
}

// See takes the offset of the next record, or End, and reports whether that is
// unfinished. Offsets that had no record are finished.
func (p *Partition) See(offset int64) bool {
	p.ledger.Finish(ledger.Range{From: p.next, To: offset})
	p.next = offset + 1
	return !p.ledger.Finished(offset)
}

// Finish says that no replay needs the record at an offset again.
func (p *Partition) Finish(offset int64) { p.ledger.Finish(ledger.Range{From: offset, To: offset + 1}) }

// CanLeave reports whether the note has room to go on past an unfinished record.
// If not, the record must be copied to the end of the topic, and finished here.
func (p *Partition) CanLeave(offset int64) bool {
	room := p.ledger.Start(ledger.Range{From: offset + 1, To: offset + 2})
	if room {
		p.ledger.Release(1)
	}
	return room
}
