package hark_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testport"
	"github.com/hark/hark/seek"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// brokerWithTimes has a topic "t" of one partition, with a record for each time in seconds.
func brokerWithTimes(t *testing.T, seconds ...int64) *harktest.Broker {
	t.Helper()
	b := harktest.NewBroker(t)
	must(t, b.CreateTopic("t", 1))
	var messages []hark.Message
	for _, second := range seconds {
		messages = append(messages, hark.Message{Topic: "t", Value: fmt.Append(nil, second), Timestamp: time.Unix(second, 0)})
	}
	must(t, b.Produce(t.Context(), messages...))
	return b
}

func with(t *testing.T, cfg *config.Config, name, value string) *config.Config {
	t.Helper()
	more, err := config.NewProperties(map[string]string{name: value})
	must(t, err)
	cfg.Kafka = cfg.Kafka.With(more)
	return cfg
}

func tryReader(t *testing.T, cfg *config.Config, options hark.ReaderOptions) (*hark.Reader, error) {
	t.Helper()
	if options.Logger = slog.New(slog.DiscardHandler); options.Topics == nil {
		options.Topics = []string{"t"}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return hark.OpenReader(ctx, cfg, options)
}

func openReader(t *testing.T, cfg *config.Config, options hark.ReaderOptions) *hark.Reader {
	t.Helper()
	r, err := tryReader(t, cfg, options)
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func next(t *testing.T, r *hark.Reader) int64 {
	t.Helper()
	record, err := r.Next(t.Context())
	must(t, err)
	return record.Offset
}

func TestAReaderReadsItsWindow(t *testing.T) {
	b := brokerWithTimes(t, 10, 30, 15, 20, 50, 25, 60)
	at := func(second int64) seek.Place { return seek.Time(time.Unix(second, 0)) }
	for name, c := range map[string]struct {
		from, until seek.Place
		want        []int64
	}{
		"all":                {until: seek.End(), want: []int64{0, 1, 2, 3, 4, 5, 6}},
		"offsets":            {seek.Offset(2), seek.Offset(4), []int64{2, 3}},
		"the last":           {seek.Last(2), seek.Offset(99), []int64{5, 6}},
		"more than there is": {seek.Last(99), seek.Last(5), []int64{0, 1}},
		"times out of order": {at(20), at(50), []int64{1, 3, 5}},
		"after all":          {at(99), seek.End(), nil},
		"backwards":          {seek.Offset(5), seek.Offset(2), nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []int64
			for record, err := range openReader(t, b.Config(), hark.ReaderOptions{From: c.from, Until: c.until}).All(t.Context()) {
				must(t, err)
				got = append(got, record.Offset)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("read %v, want %v", got, c.want)
			}
		})
	}
}

func TestAReaderCommitsOnlyWhatItsCallerCameBackFrom(t *testing.T) {
	b := brokerWithTimes(t, make([]int64, 1000)...)
	read := func(t *testing.T, r *hark.Reader, n int) {
		for range n {
			next(t, r)
		}
	}
	readBatch := func(t *testing.T, r *hark.Reader) {
		if batch, err := r.NextBatch(t.Context(), nil, 7); len(batch) != 7 {
			t.Fatalf("got %d records and %v", len(batch), err)
		}
	}
	for name, c := range map[string]struct {
		explicit bool
		use      func(*testing.T, *hark.Reader)
		resume   int64
	}{
		"close":    {false, func(t *testing.T, r *hark.Reader) { read(t, r, 10) }, 9},
		"commit":   {false, func(t *testing.T, r *hark.Reader) { read(t, r, 10); must(t, r.Commit(t.Context())) }, 10},
		"batches":  {false, func(t *testing.T, r *hark.Reader) { readBatch(t, r); read(t, r, 1); readBatch(t, r) }, 8},
		"kept":     {false, func(t *testing.T, r *hark.Reader) { readBatch(t, r); r.Keep(2); readBatch(t, r); r.Keep(3) }, 5},
		"explicit": {true, func(t *testing.T, r *hark.Reader) { read(t, r, 3); must(t, r.Commit(t.Context())); read(t, r, 9) }, 3},
	} {
		t.Run(name, func(t *testing.T) {
			options := hark.ReaderOptions{Group: name, ExplicitCommit: c.explicit}
			first := openReader(t, b.Config(), options)
			c.use(t, first)
			must(t, first.Close())
			if got := next(t, openReader(t, b.Config(), options)); got != c.resume {
				t.Errorf("the next reader starts at %d, want %d", got, c.resume)
			}
		})
	}
}

func TestKeepGivesTheRestOfABatchAgain(t *testing.T) {
	const partitions, each = 3, 20
	b := harktest.NewBroker(t)
	must(t, b.CreateTopic("t", partitions))
	var messages []hark.Message
	for i := range int32(partitions * each) {
		messages = append(messages, hark.Message{Topic: "t", Partition: new(i % partitions)})
	}
	must(t, b.Produce(t.Context(), messages...))
	r := openReader(t, b.Config(), hark.ReaderOptions{Until: seek.End()})
	var wanted [partitions]int64
	for keep := 0; ; keep += 7 {
		batch, err := r.NextBatch(t.Context(), nil, 50)
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		for _, record := range batch[:min(keep, len(batch))] {
			if record.Offset != wanted[record.Partition] {
				t.Fatalf("got offset %d of partition %d, want %d", record.Offset, record.Partition, wanted[record.Partition])
			}
			wanted[record.Partition]++
		}
		r.Keep(keep)
	}
	if wanted != [partitions]int64{each, each, each} {
		t.Errorf("the reader ended at %v", wanted)
	}
}

func TestAReaderCommitsWhileItsCallerPauses(t *testing.T) {
	b := brokerWithTimes(t, 1, 2, 3)
	r := openReader(t, b.Config(), hark.ReaderOptions{Group: "g", Timeout: 20 * time.Millisecond})
	for read := 0; read < 3; {
		if _, err := r.Next(t.Context()); err == nil {
			read++
		}
	}
	if _, err := r.Next(t.Context()); !errors.Is(err, hark.ErrTimeout) {
		t.Fatalf("got %v, want a timeout", err)
	}
	must(t, b.WaitFinished(t.Context(), "g", "t"))
}

func TestAReaderAtTheEndGetsAllThatFollowsItsOpening(t *testing.T) {
	b := brokerWithTimes(t, 1, 2)
	cfg, options := with(t, b.Config(), "auto.offset.reset", "latest"), hark.ReaderOptions{Group: "g"}
	must(t, openReader(t, cfg, options).Close())
	must(t, b.Produce(t.Context(), hark.Message{Topic: "t", Value: []byte("between two readers")}))
	if got := next(t, openReader(t, cfg, options)); got != 2 {
		t.Errorf("the second reader starts at %d, want 2", got)
	}
}

func TestAReaderInAGroupWaitsForItsTopic(t *testing.T) {
	b := harktest.NewBroker(t)
	r := openReader(t, with(t, b.Config(), "auto.offset.reset", "latest"), hark.ReaderOptions{Group: "g"})
	must(t, b.Produce(t.Context(), hark.Message{Topic: "t", Value: []byte("first")}))
	if got := next(t, r); got != 0 {
		t.Errorf("the reader starts at %d, want 0", got)
	}
}

func TestAReaderThatCannotWorkSaysWhy(t *testing.T) {
	b, gone := brokerWithTimes(t, 1), testport.Reserve(t).String()
	for cause, c := range map[string]struct {
		cfg     *config.Config
		options hark.ReaderOptions
	}{
		`"nope" does not exist`:     {b.Config(), hark.ReaderOptions{Topics: []string{"nope"}}},
		`"typo" does not exist`:     {b.Config(), hark.ReaderOptions{Topics: []string{"typo"}, Group: "g", Until: seek.End()}},
		"has no partition 4":        {b.Config(), hark.ReaderOptions{Partitions: []int32{0, 4}}},
		"not both":                  {b.Config(), hark.ReaderOptions{Group: "g", Partitions: []int32{0}}},
		"would commit unread":       {b.Config(), hark.ReaderOptions{Group: "g", Until: seek.Time(time.Now())}},
		"auto.offset.reset is none": {with(t, b.Config(), "auto.offset.reset", "none"), hark.ReaderOptions{Group: "g"}},
		gone:                        {with(t, b.Config(), "bootstrap.servers", gone), hark.ReaderOptions{Patience: time.Second}},
	} {
		_, err := tryReader(t, c.cfg, c.options)
		expectError(t, err, cause)
	}
}
