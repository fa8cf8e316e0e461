package bind_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"uuid"

	twmb "github.com/twmb/avro"

	"github.com/hark/hark/internal/avro/bind"
	"github.com/hark/hark/internal/avro/logical"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/tape"
)

// This file brings twmb/avro's values and each of Hark's outputs to trees that
// reflect.DeepEqual can compare. Its text comes from the standard library.

// number is a number's exact value as text, which unlike NaN equals itself.
type number string

func exact(f float64) number {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 && (f != 0 || !math.Signbit(f)) {
		return number(strconv.FormatFloat(f, 'f', -1, 64))
	}
	return number(strconv.FormatFloat(f, 'g', -1, 64))
}

type output uint8

const (
	asJSON output = iota
	asTape
	asGo
)

// expect maps what twmb/avro decoded, with its unions tagged.
func (o output) expect(t *schema.Type, v any) any {
	switch t.Kind {
	case schema.Union:
		return o.expectUnion(t, v)
	case schema.Record:
		fields := object{}
		for _, f := range t.Fields {
			fields[f.Name] = o.expect(f.Type, v.(object)[f.Name])
		}
		return fields
	case schema.Map:
		entries := object{}
		for key, value := range v.(object) {
			entries[key] = o.expect(t.Items, value)
		}
		return entries
	case schema.Array:
		items := []any{}
		for _, item := range v.([]any) {
			items = append(items, o.expect(t.Items, item))
		}
		return items
	default:
		if id, ok := v.([16]byte); ok {
			return uuid.UUID(id).String()
		} else if o == asGo {
			return fromGo(reflect.ValueOf(v))
		}
		return o.expectText(t, v)
	}
}

func (o output) expectUnion(t *schema.Type, v any) any {
	tagged, _ := v.(object)
	for i, naming := range t.Namings() {
		if inner, ok := tagged[t.Branches[i].BranchName()]; ok {
			value := o.expect(t.Branches[i], inner)
			if _, isText := value.(string); naming == schema.Named || naming == schema.NamedIfNotFinite && isText {
				return object{t.Branches[i].BranchName(): value}
			}
			return value
		}
	}
	return v
}

func (o output) expectText(t *schema.Type, v any) any {
	fraction := "." + map[string]string{"millis": "000", "micros": "000000", "nanos": "000000000"}[t.Logical.String()[strings.LastIndex(t.Logical.String(), "-")+1:]]
	switch v := v.(type) {
	case float32:
		shortest, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
		return o.expectText(t, shortest)
	case float64:
		if name, ok := map[number]string{"NaN": "NaN", "+Inf": "Infinity", "-Inf": "-Infinity"}[exact(v)]; ok && o == asJSON {
			return name
		}
	case []byte:
		if o == asJSON {
			return base64.StdEncoding.EncodeToString(v)
		}
	case *big.Rat:
		decimals, _ := v.FloatPrec()
		return v.FloatString(max(decimals, t.Scale))
	case twmb.Duration:
		return fmt.Sprintf("P%dM%dDT%d.%03dS", v.Months, v.Days, v.Milliseconds/1000, v.Milliseconds%1000)
	case time.Duration:
		return time.Time{}.Add(v).Format(time.TimeOnly + fraction)
	case time.Time:
		switch {
		case t.Logical == schema.Date:
			return v.Format(time.DateOnly)
		case t.Logical.IsLocal():
			return v.Format("2006-01-02T15:04:05" + fraction)
		default:
			return v.Format("2006-01-02T15:04:05" + fraction + "Z")
		}
	}
	return fromGo(reflect.ValueOf(v))
}

func fromJSON(text []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var v any
	err := decoder.Decode(&v)
	return fromGo(reflect.ValueOf(v)), err
}

func fromTape(t *tape.Tape, i int) any {
	switch kind := t.Kind(i); kind {
	case tape.Null:
		return nil
	case tape.True, tape.False:
		return kind == tape.True
	case tape.Int:
		return number(strconv.FormatInt(t.Int(i), 10))
	case tape.Float:
		return exact(t.Float(i))
	case tape.String:
		return string(t.Text(i))
	case tape.Array:
		items := []any{}
		for at := i + 1; len(items) < t.Count(i); at = t.Next(at) {
			items = append(items, fromTape(t, at))
		}
		return items
	case tape.Object:
		entries := object{}
		for at, n := i+1, 0; n < t.Count(i); at, n = t.Next(at+1), n+1 {
			entries[string(t.Text(at))] = fromTape(t, at+1)
		}
		return entries
	case tape.Record:
		fields, at := object{}, i+1
		for _, name := range t.Fields(i).Names {
			fields[name], at = fromTape(t, at), t.Next(at)
		}
		return fields
	default:
		return append([]byte{}, t.Text(i)...)
	}
}

func fromGo(v reflect.Value) any {
	if !v.IsValid() || slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map}, v.Kind()) && v.IsNil() {
		return nil
	}
	switch value := v.Interface().(type) {
	case json.Number:
		if n, err := value.Int64(); err == nil && n != 0 {
			return number(value)
		}
		f, _ := value.Float64()
		return exact(f)
	case *big.Rat:
		return number(value.String())
	case logical.Decimal:
		return number(value.Rat().String())
	case twmb.Duration:
		return logical.Duration(value)
	case time.Time, time.Duration, logical.Duration, []byte:
		return value
	}
	switch {
	case v.CanInt():
		return number(strconv.FormatInt(v.Int(), 10))
	case v.CanFloat():
		return exact(v.Float())
	}
	return fromGoContainer(v)
}

func fromGoContainer(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return fromGo(v.Elem())
	case reflect.Slice:
		items := []any{}
		for _, item := range v.Seq2() {
			items = append(items, fromGo(item))
		}
		return items
	case reflect.Map:
		entries := object{}
		for key, value := range v.Seq2() {
			entries[key.String()] = fromGo(value)
		}
		return entries
	case reflect.Struct:
		fields := object{}
		for f, value := range v.Fields() {
			switch {
			case f.Name == "Union", f.Tag.Get("branch") != "" && value.IsNil():
			case f.Tag.Get("branch") == "bare":
				return fromGo(value)
			default:
				fields[f.Tag.Get("avro")] = fromGo(value)
			}
		}
		if len(fields) == 0 && v.NumField() > 0 {
			return nil
		}
		return fields
	default:
		return v.Interface()
	}
}

// goType is what `hark gen go` would write. Reflect cannot make a recursive
// type, so a record that has been seen is an `any`.
func goType(t *schema.Type, seen map[*schema.Type]bool) reflect.Type {
	var fields []reflect.StructField
	add := func(name string, typ reflect.Type, branch string) {
		tag := reflect.StructTag(fmt.Sprintf("avro:%q branch:%q", name, branch))
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(len(fields)), Type: typ, Tag: tag})
	}
	switch {
	case t.Kind == schema.Null || seen[t]:
		return reflect.TypeFor[any]()
	case t.Kind == schema.Array:
		return reflect.SliceOf(goType(t.Items, seen))
	case t.Kind == schema.Map:
		return reflect.MapOf(reflect.TypeFor[string](), goType(t.Items, seen))
	case t.Kind == schema.Record:
		seen[t] = true
		for _, f := range t.Fields {
			add(f.Name, goType(f.Type, seen), "")
		}
	case t.Optional() != nil:
		return reflect.PointerTo(goType(t.Optional(), seen))
	case t.Kind == schema.Union:
		fields = append(fields, reflect.StructField{Name: "Union", Type: reflect.TypeFor[bind.Union]()})
		for i, naming := range t.Namings() {
			branch := map[bool]string{true: "named", false: "bare"}[naming == schema.Named]
			add(t.Branches[i].BranchName(), reflect.PointerTo(goType(t.Branches[i], seen)), branch)
		}
	default:
		return bind.Natural(t)
	}
	return reflect.StructOf(fields)
}
