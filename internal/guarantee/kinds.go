package guarantee

import (
	"context"

	"github.com/hark/hark"
)

// A kind is one way to write a handler.
type kind struct {
	name    string
	batches bool
	// toldNoAttempt says that its records do not count their attempts.
	toldNoAttempt bool
	// handler returns a handler of this kind that leaves each decision to answer.
	handler func(p *process, answer answer) hark.Handler
}

type answer func(context.Context, []call) error

var (
	goRecord = kind{name: "Go", handler: func(_ *process, answer answer) hark.Handler {
		return hark.Decode(hark.String, func(ctx context.Context, r hark.Record[string]) error {
			return answer(ctx, callsOf(r))
		})
	}}
	goBatch = kind{name: "GoBatch", batches: true, handler: func(_ *process, answer answer) hark.Handler {
		return hark.DecodeBatch(hark.String, func(ctx context.Context, records []hark.Record[string]) error {
			return answer(ctx, callsOf(records...))
		})
	}}
)

var (
	allKinds   = []kind{goRecord, goBatch}
	batchKinds = []kind{goBatch}
	// basicKinds run the cases in which the kind of handler plays no part.
	basicKinds = []kind{goRecord}
	// goKinds can do what no other can: panic, or go on after being cancelled.
	goKinds = []kind{goRecord, goBatch}
	// sendingKinds can send records through Hark.
	sendingKinds = []kind{goRecord, goBatch}
)

func callsOf(records ...hark.Record[string]) []call {
	calls := make([]call, len(records))
	for i, r := range records {
		calls[i] = call{place: place{r.Topic, r.Partition, r.Offset}, key: string(r.Key), size: len(r.Value), attempt: r.Attempt}
	}
	return calls
}
