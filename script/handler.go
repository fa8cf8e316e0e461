package script

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/quickjs"
	"github.com/hark/hark/internal/tape"
)

// Input says how a listener's records are given to a script.
type Input struct {
	// Key and Value default to [format.String].
	Key, Value format.Format
	// BareMessage gives onMessage the value's text, in place of the whole record's.
	BareMessage bool
}

// Handler returns a handler that calls the script's newest version.
func (s *Script) Handler(input Input) hark.Handler {
	if input.Key == nil {
		input.Key = format.String
	}
	if input.Value == nil {
		input.Value = format.String
	}
	if s.batch {
		return hark.HandleBatch(func(ctx context.Context, records []hark.Record[[]byte]) error {
			return s.handle(ctx, &input, records)
		})
	}
	return hark.Handle(func(ctx context.Context, r hark.Record[[]byte]) error {
		return s.handle(ctx, &input, []hark.Record[[]byte]{r})
	})
}

func (s *Script) handle(ctx context.Context, input *Input, records []hark.Record[[]byte]) error {
	p := s.current.Load()
	err := p.run(ctx, func(in *instance) error {
		if in.exports.style == onMessage {
			return in.callWithText(ctx, input, &records[0])
		}
		return in.callWithRecords(ctx, input, records)
	})
	if err != nil && p.hasOnError && len(records) == 1 {
		s.report(ctx, p, err)
	}
	return err
}

// onErrorTimeout bounds onError after a timeout, when the call's context is spent.
const onErrorTimeout = 10 * time.Second

// report runs onError if a call's failure used an attempt.
func (s *Script) report(ctx context.Context, p *pool, cause error) {
	if kind, _ := failure.Classify(cause); kind == failure.Unavailable || errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), onErrorTimeout)
		defer cancel()
	}
	message := cause.Error()
	if thrown, ok := errors.AsType[*quickjs.ThrownError](cause); ok {
		message = thrown.Message
	}
	if err := p.run(ctx, func(in *instance) error { return in.vm.Call(in.exports.onError, message) }); err != nil {
		s.options.Logger.WarnContext(ctx, "onError failed", "script", p.program.file, "error", err)
	}
}

func (in *instance) callWithText(ctx context.Context, input *Input, r *hark.Record[[]byte]) (err error) {
	if input.BareMessage && r.Tombstone {
		return in.vm.Call(in.exports.handler, nil)
	}
	form := format.Record{Key: input.Key, Value: input.Value}
	text := make([]byte, 0, 256+len(r.Value)*5/4)
	if input.BareMessage {
		text, err = form.AppendBareMessage(ctx, text, r)
	} else {
		text, err = form.AppendMessage(ctx, text, r)
	}
	if err != nil {
		return err
	}
	node := in.vm.Tape.Len()
	in.vm.Tape.AddBytes(tape.String, text)
	return in.vm.CallNode(in.exports.handler, quickjs.Node(node))
}

// callWithRecords decodes every record before the script sees any.
func (in *instance) callWithRecords(ctx context.Context, input *Input, records []hark.Record[[]byte]) error {
	t := &in.vm.Tape
	root := t.Len()
	if in.exports.style == onBatch {
		t.Open(tape.Array)
	}
	var refusals []any
	for i := range records {
		r, node := &records[i], t.Len()
		keyErr, err := appendRecord(ctx, t, input, r)
		if err != nil {
			return err
		}
		if keyErr != nil {
			refusals = append(refusals, []any{quickjs.Node(node), keyErr})
		}
	}
	if in.exports.style == onBatch {
		t.Close(root, len(records))
	}
	if refusals != nil {
		if err := in.vm.Call(in.runtime.refuseKeys, refusals); err != nil {
			return err
		}
	}
	return in.vm.CallNode(in.exports.handler, quickjs.Node(root))
}

var (
	recordFields = &tape.Fields{Names: []string{"topic", "partition", "offset", "timestamp", "key", "value", "headers", "schema", "attempt", "replayed"}}
	headerFields = &tape.Fields{Names: []string{"name", "value"}}
	schemaFields = &tape.Fields{Names: []string{"name", "id"}}
)

// appendRecord appends what hark.d.ts calls a Record. A string key that is not
// text is appended as null, and keyErr is what reading it must throw: many
// topics have binary keys that their handlers never look at.
func appendRecord(ctx context.Context, t *tape.Tape, input *Input, r *hark.Record[[]byte]) (keyErr, err error) {
	record := t.OpenRecord(recordFields)
	t.AddString(r.Topic)
	t.AddInt(int64(r.Partition))
	t.AddInt(r.Offset)
	t.AddInt(r.Timestamp.UnixMilli())

	if _, err := appendSide(ctx, t, input.Key, r.KeyPayload()); err != nil {
		if keyErr = failure.Decoding("key", r.Offset, err); input.Key != format.String {
			return nil, keyErr
		}
		t.AddNull()
	}
	schema, err := appendSide(ctx, t, input.Value, format.ValuePayload(r))
	if err != nil {
		return nil, failure.Decoding("value", r.Offset, err)
	}
	appendHeaders(t, r.Headers)

	if schema == (format.Schema{}) {
		t.AddNull()
	} else {
		node := t.OpenRecord(schemaFields)
		t.AddString(schema.Name)
		t.AddInt(int64(schema.ID))
		t.CloseRecord(node)
	}
	t.AddInt(int64(r.Attempt))
	t.AddBool(r.Replayed)
	t.CloseRecord(record)
	return keyErr, nil
}

func appendSide(ctx context.Context, t *tape.Tape, f format.Format, p hark.Payload) (format.Schema, error) {
	if p.Bytes == nil {
		t.AddNull()
		return format.Schema{}, nil
	}
	return f.AppendTape(ctx, t, p)
}

func appendHeaders(t *tape.Tape, headers []hark.Header) {
	list := t.Open(tape.Array)
	for _, h := range headers {
		node := t.OpenRecord(headerFields)
		t.AddString(h.Key)
		switch {
		case h.Value == nil:
			t.AddNull()
		case utf8.Valid(h.Value):
			t.AddBytes(tape.String, h.Value)
		default:
			t.AddBytes(tape.Bytes, h.Value)
		}
		t.CloseRecord(node)
	}
	t.Close(list, len(headers))
}

// A style is the export that a script is called through.
type style int

const (
	onRecord style = iota
	onBatch
	onMessage
)

var styleNames = [...]string{onRecord: "onRecord", onBatch: "onBatch", onMessage: "onMessage"}

// exports is what a script's top level left for Hark to call.
type exports struct {
	style            style
	handler, onError quickjs.Function
	// problem says why the script is no handler, as a startup script need not be.
	problem error
}

// readExports takes the arguments of the native function `exported`.
func readExports(args quickjs.Args) exports {
	names, functions := args.String(0), args.List(1)
	e := exports{onError: args.Function(2)}
	for i, name := range styleNames {
		switch f := functions.Function(i); {
		case !f.Exists():
		case e.handler.Exists():
			e.problem = fmt.Errorf("it exports both %s and %s; keep one", styleNames[e.style], name)
		default:
			e.style, e.handler = style(i), f
		}
	}
	if !e.handler.Exists() {
		if names == "" {
			names = "nothing"
		}
		e.problem = fmt.Errorf("it exports %s, but a handler needs a function onRecord, onBatch or onMessage; write: export function onRecord(record) { ... }", names)
	}
	return e
}
