package offsets

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/seek"
)

const patience = 30 * time.Second

// A Move takes a position to another offset.
type Move struct {
	Position
	To int64 `json:"to"`
}

// Plan returns the moves that would take positions to a place, and changes nothing.
// It refuses while the group has members, whose next commit would undo the moves.
func (g *Group) Plan(ctx context.Context, positions []Position, to seek.Place, logger *slog.Logger) ([]Move, error) {
	members, err := g.members(ctx)
	if err != nil {
		return nil, err
	}
	if len(members) > 0 {
		return nil, g.fail("resetting", errLive)
	}
	var topics []string
	for _, p := range positions {
		topics = append(topics, p.Topic)
	}
	// A reader finds the place, so that it means here what it means to consume. This one fetches nothing.
	reader, err := hark.OpenReader(ctx, &config.Config{Kafka: g.properties}, hark.ReaderOptions{
		Topics: slices.Compact(topics), From: to, Until: seek.Beginning(), Patience: patience, Logger: logger,
	})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var targets kadm.Offsets
	for _, r := range reader.Ranges() {
		targets.AddOffset(r.Topic, r.Partition, r.From, -1)
	}
	var moves []Move
	for _, p := range positions {
		if target, ok := targets.Lookup(p.Topic, p.Partition); ok {
			moves = append(moves, Move{p, target.At})
		}
	}
	return moves, nil
}

// Apply commits moves.
func (g *Group) Apply(ctx context.Context, moves []Move) error {
	var offsets kadm.Offsets
	for _, m := range moves {
		offsets.AddOffset(m.Topic, m.Partition, m.To, -1)
	}
	if err := g.commit(ctx, offsets); err != nil {
		return g.fail("resetting", err)
	}
	return nil
}
