// Package encode owns the way back from Hark's value mapping to Avro. It turns
// JSON or a Go value into the plain values that twmb/avro encodes, with every
// union's branch named, so that nothing is left for that library to guess.
//
// It may import schema, logical, wire and bind.
package encode

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hark/hark/internal/avro/logical"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
)

// JSON encodes JSON text.
func JSON(s *schema.Schema, text []byte) ([]byte, error) {
	// A Decoder would replace bad UTF-8 and ignore trailing text, and its errors quote the input.
	if !utf8.Valid(text) || !json.Valid(text) {
		return nil, errors.New("it is not valid JSON in UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return encode(s, value, true)
}

// Value encodes a Go value of any type that package bind decodes into.
func Value(s *schema.Schema, value any) ([]byte, error) { return encode(s, value, false) }

func encode(s *schema.Schema, value any, fromJSON bool) ([]byte, error) {
	c := converter{fromJSON: fromJSON}
	plain, err := c.convert(s.Root, reflect.ValueOf(value))
	if err != nil {
		return nil, err
	}
	return s.Codec.AppendEncode([]byte{}, plain)
}

type converter struct {
	fromJSON bool
	depth    int
}

// concrete follows pointers and interfaces. The result is invalid for nil.
func concrete(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

func (c *converter) convert(t *schema.Type, v reflect.Value) (any, error) {
	v = concrete(v)
	switch {
	case t.Kind == schema.Union:
		return c.union(t, v)
	case !v.IsValid() && t.Kind == schema.Null:
		return nil, nil
	case !v.IsValid():
		return nil, c.misfit(t, v)
	}
	switch t.Kind {
	case schema.Boolean:
		if v.Kind() == reflect.Bool {
			return v.Bool(), nil
		}
	case schema.Int, schema.Long:
		return c.integer(t, v)
	case schema.Float, schema.Double:
		return c.real(t, v)
	case schema.String, schema.Enum:
		return c.text(t, v)
	case schema.Bytes, schema.Fixed:
		b, err := c.blob(t, v)
		if err == nil && t.Kind == schema.Fixed && len(b) != t.Size {
			err = fmt.Errorf("%s cannot hold %d bytes", t, len(b))
		}
		return b, err
	case schema.Array, schema.Map, schema.Record:
		if c.depth++; c.depth > wire.MaxDepth {
			return nil, fmt.Errorf("values nest more than %d deep, which is the limit", wire.MaxDepth)
		}
		defer func() { c.depth-- }()
		return c.container(t, v)
	default:
	}
	return nil, c.misfit(t, v)
}

var lookNames = [...]string{"null", "a boolean", "a number", "a string", "an array", "an object"}

// misfit describes v by its kind alone, since its contents must stay out of errors.
func (c *converter) misfit(t *schema.Type, v reflect.Value) error {
	if c.fromJSON || !v.IsValid() {
		return fmt.Errorf("the schema wants %s, not %s", t, lookNames[lookOf(v)])
	}
	return fmt.Errorf("the schema wants %s, not %s", t, v.Type())
}

func (c *converter) integer(t *schema.Type, v reflect.Value) (any, error) {
	n, err := c.count(t, v)
	if err != nil {
		return nil, err
	}
	if _, inDay := logical.TimeOfDay(n, logical.Unit(t.Logical)); t.Logical.IsTime() && !inDay {
		return nil, logical.ErrTimeOfDay
	}
	if t.Kind == schema.Int && n != int64(int32(n)) {
		return nil, errors.New("it does not fit in an int")
	}
	return n, nil
}

var errNotWhole = errors.New("it is not a whole number that fits in a long")

func (c *converter) count(t *schema.Type, v reflect.Value) (int64, error) {
	switch value := v.Interface().(type) {
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return n, nil
		}
		if d, err := logical.ParseDecimal(value.String()); err == nil && d.Rat().IsInt() && d.Rat().Num().IsInt64() {
			return d.Rat().Num().Int64(), nil
		}
		return 0, errNotWhole
	case time.Time:
		if t.Logical.IsTimestamp() {
			// No clock ticks in whole milliseconds, so time.Now must be good enough.
			return logical.FromTime(t.Logical, value.Truncate(logical.Unit(t.Logical)))
		} else if t.Logical == schema.Date {
			year, month, day := value.Date()
			return logical.FromTime(t.Logical, time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
		}
	case time.Duration:
		if t.Logical.IsTime() {
			return logical.FromTimeOfDay(t.Logical, value)
		}
	}
	switch {
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return 0, errNotWhole
	case v.CanUint():
		return int64(v.Uint()), nil
	case v.Kind() == reflect.String && t.Logical != schema.Plain:
		return logical.ParseTime(t.Logical, v.String())
	default:
		return 0, c.misfit(t, v)
	}
}

func isNotFinite(v reflect.Value) bool {
	return v.Kind() == reflect.String && (v.String() == "NaN" || v.String() == "Infinity" || v.String() == "-Infinity")
}

func (c *converter) real(t *schema.Type, v reflect.Value) (any, error) {
	var text string
	switch {
	case v.CanFloat() && (t.Kind == schema.Double || v.Kind() == reflect.Float32):
		return v.Float(), nil
	case v.CanFloat(), v.CanInt(), v.CanUint():
		text = strconv.FormatFloat(v.Convert(reflect.TypeFor[float64]()).Float(), 'g', -1, 64)
	case v.Type() == numberType, isNotFinite(v):
		text = v.String()
	default:
		return nil, c.misfit(t, v)
	}
	f, err := strconv.ParseFloat(text, 8*t.MinSize)
	if err != nil {
		return nil, fmt.Errorf("it does not fit in a %s", t)
	}
	return f, nil
}

var numberType = reflect.TypeFor[json.Number]()

// textOf returns a string's contents, or the text that a value gives of itself.
func textOf(v reflect.Value) (text string, ok bool, err error) {
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	switch value := addressable.Interface().(type) {
	case *big.Rat:
		if decimals, exact := value.FloatPrec(); exact {
			return value.FloatString(decimals), true, nil
		}
		return "", true, errors.New("the fraction has no exact decimal form")
	case encoding.TextMarshaler:
		b, err := value.MarshalText()
		return string(b), true, err
	case *logical.Duration:
		return value.String(), true, nil
	}
	return v.String(), v.Kind() == reflect.String, nil
}

func isBytes(v reflect.Value) bool {
	return (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && v.Type().Elem().Kind() == reflect.Uint8
}

func bytesOf(v reflect.Value) []byte {
	b := make([]byte, v.Len())
	for i := range b {
		b[i] = byte(v.Index(i).Uint())
	}
	return b
}

func (c *converter) text(t *schema.Type, v reflect.Value) (any, error) {
	text, ok, err := textOf(v)
	if !ok && isBytes(v) {
		text, ok = string(bytesOf(v)), true
	}
	switch {
	case err != nil:
		return nil, err
	case !ok || v.Type() == numberType:
		return nil, c.misfit(t, v)
	case !utf8.ValidString(text):
		return nil, errors.New("it is not UTF-8 text")
	case t.Kind == schema.Enum && !slices.Contains(t.Symbols, text):
		return nil, fmt.Errorf("it is not a symbol of %s: %.200s", t, strings.Join(t.Symbols, ", "))
	}
	return text, nil
}

func (c *converter) blob(t *schema.Type, v reflect.Value) ([]byte, error) {
	if isBytes(v) {
		return bytesOf(v), nil
	}
	text, ok, err := textOf(v)
	switch {
	case err != nil:
		return nil, err
	case ok && t.Logical != schema.Plain:
		return logical.ParseBlob(t, text)
	case v.Kind() != reflect.String || v.Type() == numberType:
		return nil, c.misfit(t, v)
	case !c.fromJSON:
		return []byte(text), nil
	}
	b, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, errors.New("it is not base64, which is how JSON spells bytes")
	}
	return b, nil
}
