package guarantee

import (
	"context"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/platform"
)

// A kind is one way to write a handler.
type kind struct {
	name string
	// target is a script, or overHTTP. It is empty for Go.
	target  string
	batches bool
}

const overHTTP = "http"

func (k kind) isScript() bool { return k.target != "" && k.target != overHTTP }

var (
	goRecord   = kind{name: "Go"}
	goBatch    = kind{name: "GoBatch", batches: true}
	onRecord   = kind{name: "onRecord", target: "/onRecord.ts"}
	onBatch    = kind{name: "onBatch", target: "/onBatch.ts", batches: true}
	onMessage  = kind{name: "onMessage", target: "/onMessage.ts"}
	httpRecord = kind{name: "HTTP", target: overHTTP}
	httpBatch  = kind{name: "HTTPBatch", target: overHTTP, batches: true}

	allKinds     = []kind{goRecord, goBatch, onRecord, onBatch, onMessage, httpRecord}
	batchKinds   = []kind{goBatch, onBatch, httpBatch}
	sendingKinds = []kind{goRecord, goBatch, onRecord, onBatch, onMessage}
	// goKinds can do what no other can: panic, or go on after being cancelled.
	goKinds = []kind{goRecord, goBatch}
	// basicKinds and oneKind run the cases in which the kind plays little part, or none.
	basicKinds = []kind{goRecord, onRecord}
	oneKind    = []kind{goRecord}
)

// An answer decides the outcome of one invocation of a handler.
type answer func(context.Context, []call) error

// handler returns a handler of the scene's kind, for these topics or else a
// pattern, that leaves each outcome to answer.
func (p *process) handler(topics []string, answer answer) hark.Handler {
	p.s.t.Helper()
	k := p.s.kind
	switch k {
	case goRecord:
		return hark.Decode(hark.String, func(ctx context.Context, r hark.Record[string]) error {
			return answer(ctx, p.callsOf(r))
		})
	case goBatch:
		return hark.DecodeBatch(hark.String, func(ctx context.Context, records []hark.Record[string]) error {
			return answer(ctx, p.callsOf(records...))
		})
	}
	p.remote.route(topics, answer)
	l := platform.ListenerConfig{Target: k.target}
	if k.target == overHTTP {
		l.Target, l.Batch = p.remote.URL+"/handler", k.batches
	}
	handler, err := p.app.Handler(p.s.ctx, l)
	p.s.must(err)
	return handler
}

func (p *process) callsOf(records ...hark.Record[string]) []call {
	calls := make([]call, len(records))
	for i, r := range records {
		calls[i] = call{
			place: place{r.Topic, r.Partition, r.Offset}, key: string(r.Key), size: len(r.Value), attempt: r.Attempt,
			send: p.send,
		}
	}
	return calls
}

func (p *process) send(ctx context.Context, topic string) error {
	producer, err := p.Producer(config.Properties{})
	if err != nil {
		return err
	}
	return producer.Send(ctx, hark.Message{Topic: topic, Value: []byte(contents)})
}

// cause returns what Hark's errors should say of a failure that the case asked for.
func (s *scene) cause() string {
	if s.kind.target == overHTTP {
		return "answered" // with a status; the body may quote the record
	}
	return cause
}
