package lines

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
)

const (
	// maxLine leaves room for the base64 of the largest request that a broker takes by default.
	maxLine = 160 << 20
	// stallTime is how long sends may go unanswered before that is logged.
	stallTime = 10 * time.Second
)

// An Import sends lines to a topic. Blank lines are passed over.
type Import struct {
	Layout
	Topic string
	// Partitions is how many the topic has.
	Partitions int32
	// Partition, if set, takes every record. Otherwise a whole record goes to the
	// one that it names, unless Repartition is set.
	Partition   *int32
	Repartition bool
	// KeepGoing logs a bad line and passes over it.
	KeepGoing bool
	// Patience bounds an outage of the registry, unless it is 0.
	Patience time.Duration
	Logger   *slog.Logger

	// Sent counts acknowledged records, and Passed counts bad lines.
	Sent, Passed atomic.Int64

	mu      sync.Mutex // held while a line is taken
	closed  bool       // no more lines are taken
	sends   sync.WaitGroup
	unacked atomic.Int64
	refusal atomic.Pointer[error]
	stop    context.CancelFunc
}

// Run sends lines until the input ends, ctx ends or one fails. It then waits for
// the broker to acknowledge what it has taken, unless hurry ends.
func (im *Import) Run(ctx, hurry context.Context, in io.Reader, producer *hark.Producer) error {
	ctx, im.stop = context.WithCancel(ctx)
	defer im.stop()
	ended, settled := make(chan error, 1), make(chan error, 1)
	go func() { ended <- im.take(ctx, hurry, in, producer) }() // a read cannot be interrupted
	go func() { settled <- im.settle(ctx, ended) }()

	watch := time.NewTicker(stallTime)
	defer watch.Stop()
	for sent := int64(0); ; sent = im.Sent.Load() {
		select {
		case err := <-settled:
			return err
		case <-hurry.Done():
			return fmt.Errorf("stopped with %d records not acknowledged, which may or may not be written", im.unacked.Load())
		case <-watch.C:
			if waiting := im.unacked.Load(); waiting > 0 && sent == im.Sent.Load() {
				im.Logger.Warn("waiting for Kafka", "unacknowledged", waiting)
			}
		}
	}
}

// settle waits for the last line to be taken, and for the outcome of every send.
func (im *Import) settle(ctx context.Context, ended <-chan error) (err error) {
	select {
	case err = <-ended:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("stopped before the end of the input")
	}
	im.mu.Lock()
	im.closed = true
	im.mu.Unlock()
	im.sends.Wait()
	return *cmp.Or(im.refusal.Load(), &err)
}

func (im *Import) take(ctx, hurry context.Context, in io.Reader, producer *hark.Producer) error {
	scanner := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 0, writeBytes), maxLine)
	number := 1
	for ; scanner.Scan() && ctx.Err() == nil; number++ {
		line := scanner.Bytes()
		if len(line) == 0 || im.ignoresSpace() && len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		m, err := im.message(ctx, line)
		if err == nil {
			im.send(hurry, producer, m, number)
		} else if err = im.judge(number, err); err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: it is longer than %d MiB", number, maxLine>>20)
	}
	return cmp.Or(scanner.Err(), ctx.Err())
}

func (im *Import) ignoresSpace() bool {
	return im.Whole || im.Value != nil && im.Value != format.String
}

func (im *Import) message(ctx context.Context, line []byte) (m hark.Message, err error) {
	try := func() (err error) {
		m, err = im.parse(ctx, im.Topic, line)
		return err
	}
	if err = try(); err != nil {
		err = format.Outlast(ctx, im.Logger, im.Patience, err, try)
	}
	if im.Partition != nil || im.Repartition {
		m.Partition = im.Partition
	}
	if err == nil && m.Partition != nil && *m.Partition >= im.Partitions {
		err = fmt.Errorf("topic %q has no partition %d; add --repartition to choose partitions by key", im.Topic, *m.Partition)
	}
	return m, err
}

func (im *Import) send(hurry context.Context, producer *hark.Producer, m hark.Message, number int) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if im.closed {
		return
	}
	im.sends.Add(1)
	im.unacked.Add(1)
	producer.Enqueue(hurry, m, func(err error) {
		defer im.sends.Done()
		im.unacked.Add(-1)
		if err == nil {
			im.Sent.Add(1)
		} else if refusal := im.judge(number, err); refusal != nil {
			im.refusal.CompareAndSwap(nil, &refusal)
			im.stop()
		}
	})
}

// judge returns the error that a line's failure ends the import with, or nil.
func (im *Import) judge(number int, err error) error {
	if kind, _ := failure.Classify(err); kind == failure.Unavailable || !im.KeepGoing {
		return fmt.Errorf("line %d: %w", number, err)
	}
	im.Passed.Add(1)
	im.Logger.Error(fmt.Sprintf("passing over line %d", number), "error", err)
	return nil
}
