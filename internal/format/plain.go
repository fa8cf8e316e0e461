package format

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/frame"
	"github.com/hark/hark/internal/tape"
)

type text struct{}

func notText(payload []byte) error {
	if frame.Is(payload) {
		return errors.New("it is not UTF-8 text, and starts like a schema registry's frame; set the format to avro")
	}
	return errors.New("it is not UTF-8 text; set the format to bytes, or to the one that its producer writes")
}

func (text) AppendJSON(_ context.Context, dst []byte, p hark.Payload) ([]byte, Schema, error) {
	dst, ok := tape.AppendQuoted(dst, p.Bytes)
	if !ok {
		return dst, Schema{}, notText(p.Bytes)
	}
	return dst, Schema{}, nil
}

func (text) AppendTape(_ context.Context, t *tape.Tape, p hark.Payload) (Schema, error) {
	if !utf8.Valid(p.Bytes) {
		return Schema{}, notText(p.Bytes)
	}
	t.AddBytes(tape.String, p.Bytes)
	return Schema{}, nil
}

func (text) Encode(_ context.Context, p hark.Payload) ([]byte, error) {
	t := borrowTape()
	defer returnTape(t)
	s, ok := unquote(t, p.Bytes)
	if !ok {
		return nil, errors.New("it is not a JSON string in UTF-8; quote it, or set the format to json")
	}
	return append([]byte{}, s...), nil
}

type raw struct{}

func (raw) AppendJSON(_ context.Context, dst []byte, p hark.Payload) ([]byte, Schema, error) {
	return tape.AppendBase64(dst, p.Bytes), Schema{}, nil
}

func (raw) AppendTape(_ context.Context, t *tape.Tape, p hark.Payload) (Schema, error) {
	t.AddBytes(tape.Bytes, p.Bytes)
	return Schema{}, nil
}

func (raw) Encode(_ context.Context, p hark.Payload) ([]byte, error) {
	t := borrowTape()
	defer returnTape(t)
	s, ok := unquote(t, p.Bytes)
	b, err := base64.StdEncoding.AppendDecode([]byte{}, s)
	if !ok || err != nil {
		return nil, errors.New("it is not a JSON string in base64, which is how JSON spells bytes")
	}
	return b, nil
}

// integer is what Java's IntegerSerializer and LongSerializer write.
type integer struct {
	size int
	name string
}

func (f integer) read(payload []byte) (int64, error) {
	switch {
	case len(payload) != f.size:
		return 0, wrongSize(f.name, f.size, payload)
	case f.size == 4:
		return int64(int32(binary.BigEndian.Uint32(payload))), nil
	default:
		return int64(binary.BigEndian.Uint64(payload)), nil
	}
}

func wrongSize(name string, size int, payload []byte) error {
	return fmt.Errorf("the format %s takes %d bytes, not %d; for a number written as text, set the format to json", name, size, len(payload))
}

func (f integer) AppendJSON(_ context.Context, dst []byte, p hark.Payload) ([]byte, Schema, error) {
	n, err := f.read(p.Bytes)
	if err != nil {
		return dst, Schema{}, err
	}
	return strconv.AppendInt(dst, n, 10), Schema{}, nil
}

func (f integer) AppendTape(_ context.Context, t *tape.Tape, p hark.Payload) (Schema, error) {
	n, err := f.read(p.Bytes)
	t.AddInt(n)
	return Schema{}, err
}

func (f integer) Encode(_ context.Context, p hark.Payload) ([]byte, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(string(p.Bytes)), 10, 8*f.size)
	if err != nil {
		return nil, fmt.Errorf("the format %s takes a whole number that fits in %d bits", f.name, 8*f.size)
	}
	return binary.BigEndian.AppendUint64(nil, uint64(n))[8-f.size:], nil
}

// double is what Java's DoubleSerializer writes.
type double struct{}

func (double) read(payload []byte) (float64, error) {
	if len(payload) != 8 {
		return 0, wrongSize("double", 8, payload)
	}
	return math.Float64frombits(binary.BigEndian.Uint64(payload)), nil
}

func (f double) AppendJSON(_ context.Context, dst []byte, p hark.Payload) ([]byte, Schema, error) {
	n, err := f.read(p.Bytes)
	if err != nil {
		return dst, Schema{}, err
	}
	return tape.AppendFloat(dst, n, 64), Schema{}, nil
}

func (f double) AppendTape(_ context.Context, t *tape.Tape, p hark.Payload) (Schema, error) {
	n, err := f.read(p.Bytes)
	t.AddFloat(n)
	return Schema{}, err
}

func (double) Encode(_ context.Context, p hark.Payload) ([]byte, error) {
	number := strings.TrimSpace(string(p.Bytes))
	if number == `"NaN"` || number == `"Infinity"` || number == `"-Infinity"` {
		number = strings.Trim(number, `"`)
	}
	n, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return nil, errors.New(`the format double takes a number, "NaN", "Infinity" or "-Infinity"`)
	}
	return binary.BigEndian.AppendUint64(nil, math.Float64bits(n)), nil
}
