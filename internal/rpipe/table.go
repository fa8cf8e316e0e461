package rpipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/offsets"
	"github.com/hark/hark/internal/place"
	"github.com/hark/hark/internal/rdata"
	"github.com/hark/hark/internal/tape"
	"github.com/hark/hark/seek"
	"github.com/hark/hark/status"
)

const batchRecords = 512

type record = hark.Record[[]byte]

// readTable reads a range of some topics into one data frame.
func (c *child) readTable(r *request) (reply, error) {
	options := hark.ReaderOptions{
		Topics: r.fields["topic"], Partitions: r.partitions(), From: r.place("from"), Until: cmp.Or(r.place("until"), seek.End()),
		Patience: outagePatience, Logger: c.logger,
	}
	limit := int(r.number("n"))
	if place.Reversed(options.From, options.Until) {
		return done, errors.New("`from` is after `until`")
	}
	properties, err := c.properties(r)
	if err != nil {
		return done, err
	}
	decoding, err := newDecoding(r, properties, c.logger)
	if err != nil {
		return done, err
	}
	reader, err := offsets.OpenReader(r.ctx, config.Config{Kafka: properties}, options)
	if err != nil {
		return done, err
	}
	defer reader.Close()

	var rows atomic.Int64
	c.progress.Store(new(func() reply {
		share, _ := status.Share(reader.Ranges())
		return reply{"progress", rdata.Text(fmt.Sprintf("%d records, %d%%", rows.Load(), int(100*share)))}
	}))
	defer c.progress.Store(nil)
	t := decoding.newTable()
	for batch := make([]record, 0, batchRecords); t.Rows() < limit; rows.Store(int64(t.Rows())) {
		if batch, err = reader.NextBatch(r.ctx, batch[:0], min(batchRecords, limit-t.Rows())); errors.Is(err, io.EOF) {
			break
		}
		if err = cmp.Or(err, t.add(r.ctx, batch)); err != nil {
			return done, err
		}
	}
	c.warnOfRetention(reader.Ranges()) // only now, as retention can overtake a long read
	return reply{"value", t.Value()}, nil
}

func (c *child) warnOfRetention(ranges []status.Range) {
	if i := slices.IndexFunc(ranges, func(r status.Range) bool { return r.Shortened }); i >= 0 {
		c.notify("retention", fmt.Sprintf("retention may have cut the range: partition %d of topic %q was read from offset %d",
			ranges[i].Partition, ranges[i].Topic, ranges[i].From))
	}
}

// decoding says how records become rows.
type decoding struct {
	key, value side
	// keep gives an undecodable record a row, with its error and its bytes.
	keep   bool
	logger *slog.Logger
}

type side struct {
	format format.Format
	// plain is the type of a format that has only one.
	plain *schema.Type
}

var (
	textType    = &schema.Type{Kind: schema.String}
	bytesType   = &schema.Type{Kind: schema.Bytes}
	intType     = &schema.Type{Kind: schema.Int}
	longType    = &schema.Type{Kind: schema.Long}
	headersType = &schema.Type{Kind: schema.Map}
	plainTypes  = map[format.Format]*schema.Type{
		format.String: textType, format.Bytes: bytesType, format.Int: intType, format.Long: longType, format.Double: {Kind: schema.Double},
	}
)

func newDecoding(r *request, properties config.Properties, logger *slog.Logger) (*decoding, error) {
	named := func(field, configured string) side {
		f, err := format.Named(cmp.Or(r.text(field), configured), func() (format.Format, error) { return format.NewAvro(properties) })
		r.note(field, err)
		return side{f, plainTypes[f]}
	}
	consumer := properties.Consumer()
	d := &decoding{named("key", consumer.KeyFormat), named("value", consumer.ValueFormat), r.flag("keep"), logger}
	return d, r.err
}

// A table has a row for each record.
type table struct {
	rdata.Table
	*decoding
	columns struct{ topic, partition, offset, timestamp, key, value, headers, tombstone, fault, bytes *rdata.Column }
	tape    tape.Tape
}

func (d *decoding) newTable() *table {
	t := &table{decoding: d}
	column := func(name, prefix string, of *schema.Type) *rdata.Column {
		if of == nil {
			return t.Column(name, prefix)
		}
		return t.Column(name, prefix).Declare(of)
	}
	c := &t.columns
	c.topic, c.partition, c.offset = column(".topic", "", textType), column(".partition", "", intType), column(".offset", "", longType)
	c.timestamp = column(".timestamp", "", &schema.Type{Kind: schema.Long, Logical: schema.TimestampMillis})
	c.key, c.value = column(".key", ".key.", d.key.plain), column("value", "", d.value.plain)
	c.headers, c.tombstone = column(".headers", "", headersType), column(".tombstone", "", &schema.Type{Kind: schema.Boolean})
	if d.keep {
		c.fault, c.bytes = column(".error", "", textType), column(".bytes", "", bytesType)
	}
	return t
}

func (t *table) add(ctx context.Context, batch []record) error {
	for i := range batch {
		if err := t.addRow(ctx, &batch[i]); err != nil {
			return fmt.Errorf("reading %s/%d: %w", batch[i].Topic, batch[i].Partition, err)
		}
	}
	return nil
}

func (t *table) addRow(ctx context.Context, r *record) error {
	c := &t.columns
	var keyErr error
	if t.key.format == format.String && !utf8.Valid(r.Key) {
		t.tape.Reset()
		t.addAny(r.Key)
		c.key.Set(&t.tape, 0, nil)
	} else {
		keyErr = t.set(ctx, c.key, t.key, r.KeyPayload(), r.Offset)
	}
	for _, err := range [...]error{t.set(ctx, c.value, t.value, format.ValuePayload(r), r.Offset), keyErr} {
		if err == nil {
			continue
		}
		if kind, _ := failure.Classify(err); kind != failure.Undecodable {
			return err
		}
		if !t.keep {
			return fmt.Errorf(`%w (on_error = "keep" gives such a record a row)`, err)
		}
		c.fault.SetText([]byte(err.Error()))
		t.tape.Reset()
		t.tape.AddBytes(tape.Bytes, r.Value)
		c.bytes.Set(&t.tape, 0, nil)
		break
	}
	c.topic.SetText([]byte(r.Topic))
	c.partition.SetWhole(int64(r.Partition))
	c.offset.SetWhole(r.Offset)
	c.timestamp.SetTime(r.Timestamp.UnixMilli())
	c.tombstone.SetBool(r.Tombstone)
	if len(r.Headers) > 0 {
		t.setHeaders(r.Headers)
	}
	return t.EndRow()
}

func (t *table) set(ctx context.Context, column *rdata.Column, s side, p hark.Payload, offset int64) error {
	if p.Bytes == nil {
		return nil
	}
	decode := func() error {
		t.tape.Reset()
		_, err := s.format.AppendTape(ctx, &t.tape, p)
		return err
	}
	err := decode()
	if err != nil {
		err = format.Outlast(ctx, t.logger, outagePatience, err, decode)
	}
	switch {
	case err == nil:
		column.Set(&t.tape, 0, cmp.Or(s.plain, format.TypeOf(ctx, s.format, p)))
		return nil
	case p.IsKey:
		return failure.Decoding("key", offset, err)
	}
	return failure.Decoding("value", offset, err)
}

func (t *table) setHeaders(headers []hark.Header) {
	t.tape.Reset()
	open := t.tape.Open(tape.Object)
	for _, h := range headers {
		t.tape.AddString(h.Key)
		t.addAny(h.Value)
	}
	t.tape.Close(open, len(headers))
	t.columns.headers.Set(&t.tape, open, headersType)
}

// addAny adds bytes that may or may not be text.
func (t *table) addAny(b []byte) {
	switch {
	case b == nil:
		t.tape.AddNull()
	case utf8.Valid(b):
		t.tape.AddBytes(tape.String, b)
	default:
		t.tape.AddBytes(tape.Bytes, b)
	}
}
