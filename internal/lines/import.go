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
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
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
	scanner := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(in, writeBytes), unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 0, writeBytes), maxLine)
	number := 1
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		if number == 1 && atEOF && !bytes.Contains(data, []byte{'\n'}) && bytes.Contains(line, []byte{'\r'}) {
			return 0, nil, errors.New(`the input's lines end with a carriage return alone; convert them with tr '\r' '\n'`)
		}
		return n, line, err
	})
	// After a failed read, the scanner would give half a line as the last.
	for ; scanner.Scan() && scanner.Err() == nil && ctx.Err() == nil; number++ {
		line := scanner.Bytes()
		if im.blank(line) {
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

// blank reports whether a line holds nothing. Spaces are something only where they can be text.
func (im *Import) blank(line []byte) bool {
	isText := !im.Whole && (im.Value == nil || im.Value == format.String) && (im.Key == nil || bytes.Contains(line, []byte{'\t'}))
	return len(line) == 0 || !isText && len(bytes.TrimSpace(line)) == 0
}

func (im *Import) message(ctx context.Context, line []byte) (m hark.Message, err error) {
	try := func() (err error) {
		m, err = im.parse(ctx, im.Topic, line)
		return err
	}
	if err = try(); err != nil {
		err = format.Outlast(ctx, im.Logger, im.Patience, err, try)
	}
	if err != nil && slices.Contains([]string{"[", "{"}, string(bytes.TrimSpace(line))) {
		err = errors.New("JSON must be on one line for each record; jq -c . writes it so, and jq -c '.[]' splits an array")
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
		} else if refusal := im.judgeSend(number, err); refusal != nil {
			im.refusal.CompareAndSwap(nil, &refusal)
			im.stop()
		}
	})
}

// judgeSend is judge for a failed send. A broker refuses a batch and all that waits
// behind it, so only a record that is too large is known to be the bad one.
func (im *Import) judgeSend(number int, err error) error {
	if kind, _ := failure.Classify(err); kind == failure.Unavailable || errors.Is(err, kerr.MessageTooLarge) {
		return im.judge(number, err)
	}
	if errors.Is(err, kerr.InvalidRecord) {
		err = fmt.Errorf("%w If the topic is compacted, every record needs a key; see --key and --json", err)
	}
	return fmt.Errorf("line %d, or a later one in its batch: %w", number, err)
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
