package rpipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/broker"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/member"
	"github.com/hark/hark/internal/offsets"
	"github.com/hark/hark/internal/rdata"
	"github.com/hark/hark/seek"
	"github.com/hark/hark/status"
)

// A consumer stands between a reader and R. The reader finishes records when it is
// asked for more, so it is asked only once R has come back from all that it gave, or
// else with its commits withheld. What R's caller did not get goes back to the reader.
type consumer struct {
	*child
	config   config.Config
	decoding *decoding
	reader   *hark.Reader // nil for rkafka's simple consumer
	commits  bool

	// queue holds the records that R has not got yet.
	queue []record
	// lent is the size of the reader's last batch, while the queue is what is left of that.
	lent int
	// offered is how many of them the answer to request offeredTo held.
	offered, offeredTo int64
	// refused says that the answer was an error about the first, which R cannot hold.
	refused  bool
	withheld bool
}

func (c *child) openConsumer(r *request) (err error) {
	k := &consumer{child: c, commits: r.flag("commit"), config: config.Config{CommitInterval: r.millis("interval")}}
	options := hark.ReaderOptions{
		Topics: r.fields["topic"], From: r.place("from"), Timeout: r.millis("timeout"), ExplicitCommit: !k.commits,
		Patience: max(r.millis("patience"), outagePatience), Logger: c.logger,
	}
	if k.config.Kafka, err = c.properties(r); err != nil {
		return err
	}
	if k.decoding, err = newDecoding(r, k.config.Kafka, c.logger); err != nil {
		return err
	}
	switch options.Group = cmp.Or(r.text("group"), k.config.Kafka.Consumer().Group); {
	case len(options.Topics) == 0:
		err = broker.Reach(r.ctx, k.config.Kafka)
	case options.Group == "":
		err = errors.New("a consumer needs `group`, or the property group.id; hark_read() reads without one")
	default:
		k.reader, err = offsets.OpenReader(r.ctx, k.config, options)
	}
	if err == nil {
		c.consumer = k
	}
	return inRkafkaTerms(r, err)
}

func inRkafkaTerms(r *request, err error) error {
	if r.flag("either") && errors.Is(err, member.ErrNoPosition) {
		return fmt.Errorf(`%w (here that is autoOffsetReset = "smallest" or "largest")`, err)
	}
	return err
}

func (k *consumer) answer(r *request) (reply, error) {
	k.settle(r)
	switch op := r.text("op"); {
	case op == "close":
		return done, k.close(r)
	case op == "read":
		return k.read(r.ctx, int(r.number("n")))
	case op == "receive":
		return done, k.receive(r)
	case k.reader == nil:
	case op == "drain":
		return k.drain(r.ctx)
	case op == "poll":
		return k.poll(r.ctx, int(r.number("n")))
	case op == "commit":
		return done, k.reader.Commit(r.ctx)
	}
	return done, r.unknown()
}

// settle takes what R's caller got of the last answer out of the queue.
func (k *consumer) settle(r *request) {
	// An error about a record is not a read of it, until R asks for the next.
	if r.number("got") == k.offeredTo && (!k.refused || r.text("op") != "close") {
		got := max(k.offered-r.number("left"), 0)
		clear(k.queue[:got])
		k.queue = k.queue[got:]
	}
	if k.lent > 0 && len(k.queue) > 0 {
		k.reader.Keep(k.lent - len(k.queue))
		k.queue = nil
	}
	k.lent, k.offered, k.offeredTo, k.refused = 0, 0, r.number("id"), false
}

// borrow fills the empty queue with a batch of up to n records.
func (k *consumer) borrow(ctx context.Context, n int) (err error) {
	k.queue, err = k.reader.NextBatch(ctx, nil, n)
	k.lent = len(k.queue)
	return err
}

// read offers up to n values, for R to give out one at a time.
func (k *consumer) read(ctx context.Context, n int) (reply, error) {
	if len(k.queue) == 0 {
		if k.reader == nil {
			return reply{"value", rdata.Text("")}, nil
		}
		if k.withheld {
			k.withhold(ctx, false)
		}
		if err := k.borrow(ctx, n); err != nil {
			return reply{value: rdata.Text("")}, err
		}
	}
	n = min(n, len(k.queue))
	if i := slices.IndexFunc(k.queue[:n], func(r record) bool { return !rdata.Holds(r.Value) }); i >= 0 {
		n = max(i, 1)
	}
	return k.offerValues("ahead", n), nil
}

// drain offers all values until a silence, or until one that R cannot hold.
func (k *consumer) drain(ctx context.Context) (reply, error) {
	if len(k.queue) == 0 {
		k.withhold(ctx, true)
	}
	k.withheld = true
	k.reader.Withhold(true)
	for len(k.queue) == 0 || rdata.Holds(k.queue[len(k.queue)-1].Value) {
		next, err := k.reader.Next(ctx)
		if errors.Is(err, hark.ErrTimeout) {
			return k.offerValues("value", len(k.queue)), nil
		} else if err != nil {
			return done, err
		}
		k.queue = append(k.queue, next)
	}
	if len(k.queue) > 1 {
		k.notify("shortened", "the read ended early, before a value that R cannot hold; the next read reports it")
	}
	return k.offerValues("value", max(len(k.queue)-1, 1)), nil
}

// withhold starts or ends a read that the reader sees as many. R has come back from
// all before it, which a loop of such reads would otherwise never get to commit.
func (k *consumer) withhold(ctx context.Context, on bool) {
	if k.commits {
		if err := k.reader.Commit(ctx); err != nil {
			k.logger.Warn("a commit failed; the next will cover its records", "error", err)
		}
	}
	k.withheld = on
	k.reader.Withhold(on)
}

func (k *consumer) offerValues(kind string, n int) reply {
	k.offered = int64(n)
	values := make([][]byte, n)
	for i := range values {
		r := &k.queue[i]
		if values[i] = format.ValuePayload(r).Bytes; !rdata.Holds(r.Value) {
			k.refused = true
			return reply{"unreadable", rdata.List(
				rdata.Member{Name: "message", Value: rdata.Text(fmt.Sprintf("the value at offset %d of %s/%d holds a NUL byte, which an R string "+
					"cannot; it is in this condition's $bytes, and the next read goes on after it", r.Offset, r.Topic, r.Partition))},
				rdata.Member{Name: "bytes", Value: rdata.Raw(r.Value)},
			)}
		}
	}
	return reply{kind, rdata.Strings(values)}
}

// poll offers up to n records as a data frame.
func (k *consumer) poll(ctx context.Context, n int) (reply, error) {
	t := k.decoding.newTable()
	if err := k.borrow(ctx, n); err != nil {
		return reply{value: t.Value()}, err
	}
	if err := t.add(ctx, k.queue); err != nil {
		return done, err
	}
	k.offered = int64(len(k.queue))
	return reply{"value", t.Value()}, nil
}

// receive replaces the queue with about so many bytes from one place in a log.
func (k *consumer) receive(r *request) error {
	const overhead = 26 // what Kafka 0.8 counted for each message, beside its key and value
	offset, room := r.number("offset"), r.number("bytes")
	k.queue = nil
	reader, err := offsets.OpenReader(r.ctx, k.config, hark.ReaderOptions{
		Topics: r.fields["topic"], Partitions: r.partitions(), From: seek.Offset(offset), Until: seek.End(),
		Patience: outagePatience, Logger: k.logger,
	})
	if err != nil {
		return err
	}
	defer reader.Close()
	ranges := reader.Ranges()
	if i := slices.IndexFunc(ranges, func(r status.Range) bool { return r.From < offset }); i >= 0 {
		return fmt.Errorf("offset %d is beyond the log, which ends at %d", offset, ranges[i].From)
	}
	k.warnOfRetention(ranges)
	var fetched []record
	for next, err := range reader.All(r.ctx) {
		if err != nil {
			return err
		}
		if room -= int64(overhead + len(next.Key) + len(next.Value)); room < 0 && len(fetched) > 0 {
			break
		}
		fetched = append(fetched, next)
	}
	k.queue = fetched
	return nil
}

// close commits all that R has come back from and, if the request says that closing
// counts as coming back, the rest that it has got.
func (k *consumer) close(r *request) (err error) {
	switch {
	case k.reader == nil || !k.commits:
	case len(k.queue) == 0 && r.flag("last"):
		err = k.reader.Commit(r.ctx)
	case len(k.queue) == 1 && !rdata.Holds(k.queue[0].Value): // a drain stopped at it, so the reader has not finished it
		k.reader.Withhold(false)
	}
	return cmp.Or(err, k.release())
}

func (k *consumer) release() error {
	if k.reader == nil {
		return nil
	}
	return k.reader.Close()
}
