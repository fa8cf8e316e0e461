// Package rpipe is the Go half of the R package in r/: a child process that holds
// one consumer or producer, and answers R's requests over its standard streams.
//
// A request is a line of name:base64 words. Each has an op, an id, and as got the
// id of the last answer that R handed to its caller. An answer of the kind ahead is
// handed out a value at a time, and left says how many of them were not. A reply is a
// serialized R list of id, kind and value, as lines of base64 and then a line with a dot,
// because processx reads only text. Notices and progress may come before an answer.
//
// Ctrl-C makes R abandon a request. The next one cancels it, and what R did not get
// is offered again. When R ends, so does the input, and the child with it.
//
// It imports the root package, config, seek, status, format, rdata and what the
// commands use to connect.
package rpipe

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/rdata"
)

// Version names the protocol. r/R/child.R has the same number.
const Version = "1"

const (
	// lineBytes makes a line that fits in one of processx's reads.
	lineBytes    = 24 << 10
	progressTime = 500 * time.Millisecond
	// outagePatience is the least time for which a read or a send outlasts an outage.
	outagePatience = 30 * time.Second
)

// A reply's kind is "value", "ahead", "notice", "progress" or a kind of condition.
type reply struct {
	kind  string
	value rdata.Value
}

var done = reply{"value", rdata.Null}

type child struct {
	getenv func(string) string
	logger *slog.Logger
	// notices waits for R to listen. The engine must not block on its log while R is busy.
	notices  chan reply
	progress atomic.Pointer[func() reply]

	consumer *consumer
	producer *producer
}

// Serve answers requests until the input or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, getenv func(string) string) error {
	c := &child{getenv: getenv, notices: make(chan reply, 32)}
	c.logger = slog.New(slog.NewTextHandler(c, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: bare}))
	defer c.abandon()
	requests := make(chan *request)
	go receive(ctx, in, requests)
	lines := bufio.NewWriterSize(out, 64<<10)
	for {
		select {
		case r, open := <-requests:
			if !open {
				return nil
			}
			if err := c.serve(r, lines); err != nil || r.text("op") == "close" {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// receive cancels each request when the next comes, or none can.
func receive(ctx context.Context, in io.Reader, requests chan<- *request) {
	defer close(requests)
	lines := bufio.NewReader(in)
	line, err := lines.ReadString('\n')
	for err == nil {
		r := parse(line)
		var cancel context.CancelFunc
		r.ctx, cancel = context.WithCancel(ctx)
		select {
		case requests <- r:
			line, err = lines.ReadString('\n')
		case <-ctx.Done():
			err = ctx.Err()
		}
		cancel()
	}
}

func (c *child) serve(r *request, out *bufio.Writer) (err error) {
	id := float64(r.number("id"))
	answered := make(chan reply, 1)
	go func() { answered <- describe(c.answer(r)) }()
	ticker := time.NewTicker(progressTime)
	defer ticker.Stop()
	for {
		select { // out keeps its first error, and so returns it again for the answer
		case notice := <-c.notices:
			_ = send(out, id, notice)
		case <-ticker.C:
			if progress := c.progress.Load(); progress != nil {
				_ = send(out, id, (*progress)())
			}
		case answer := <-answered:
			for range len(c.notices) {
				_ = send(out, id, <-c.notices)
			}
			return send(out, id, answer)
		}
	}
}

func (c *child) answer(r *request) (reply, error) {
	switch op := r.text("op"); {
	case r.err != nil:
		return done, r.err
	case op == "table":
		return c.readTable(r)
	case op == "consumer":
		return done, c.openConsumer(r)
	case op == "producer":
		return done, c.openProducer(r)
	case c.consumer != nil:
		return c.consumer.answer(r)
	case c.producer != nil:
		return done, c.producer.answer(r)
	}
	return done, r.unknown()
}

func describe(answer reply, err error) reply {
	switch {
	case errors.Is(err, hark.ErrTimeout):
		return reply{"timeout", answer.value}
	case err != nil:
		return reply{"error", rdata.Text(err.Error())}
	}
	return answer
}

// abandon lets go of whatever R left open.
func (c *child) abandon() {
	if c.consumer != nil {
		_ = c.consumer.release() // nobody is left to tell
	}
	if c.producer != nil {
		_ = c.producer.close(context.Background())
	}
}

// Write takes a line of the log.
func (c *child) Write(line []byte) (int, error) {
	c.notify("notice", strings.TrimSpace(string(line)))
	return len(line), nil
}

func (c *child) notify(kind, text string) {
	select {
	case c.notices <- reply{kind, rdata.Text(text)}:
	default:
	}
}

func bare(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
		return slog.Attr{}
	}
	return a
}

func send(out *bufio.Writer, id float64, r reply) error {
	lines := &lineWriter{out: out}
	err := rdata.Write(lines, rdata.List(
		rdata.Member{Name: "id", Value: rdata.Number(id)},
		rdata.Member{Name: "kind", Value: rdata.Text(r.kind)},
		rdata.Member{Name: "value", Value: r.value},
	))
	if err == nil {
		err = lines.endLine()
	}
	if err == nil {
		fmt.Fprintln(out, ".")
		err = out.Flush()
	}
	return err
}

// A lineWriter writes lines of base64 that can each be decoded alone.
type lineWriter struct {
	out           io.Writer
	pending, line []byte
}

func (w *lineWriter) Write(b []byte) (int, error) {
	for rest := b; len(rest) > 0; {
		if len(w.pending) == lineBytes {
			if err := w.endLine(); err != nil {
				return 0, err
			}
		}
		n := min(len(rest), lineBytes-len(w.pending))
		w.pending, rest = append(w.pending, rest[:n]...), rest[n:]
	}
	return len(b), nil
}

func (w *lineWriter) endLine() error {
	w.line = append(base64.StdEncoding.AppendEncode(w.line[:0], w.pending), '\n')
	w.pending = w.pending[:0]
	_, err := w.out.Write(w.line)
	return err
}
