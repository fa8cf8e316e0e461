package schema

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
)

// A leniency says what a linker leaves out to make a schema valid. A registry does
// not check defaults or aliases, which a writer's data never needs, and it ignores
// a malformed decimal annotation, as the specification asks. So must Hark.
type leniency uint8

const (
	strict leniency = iota
	// withoutBadDefaults keeps the good ones, which encoding and generated types use.
	withoutBadDefaults
	// withoutAttributes keeps only a field's name, type and doc.
	withoutAttributes
)

// Registered joins a registry's schema with the sources after it, which it
// refers to. Where two versions define one name, the earlier source wins.
func Registered(sources []Source) (s *Schema, err error) {
	l, err := newLibrary(sources...)
	if err != nil {
		return nil, err
	}
	for name, definitions := range l.types {
		l.types[name] = definitions[:1]
	}
	for _, mode := range []leniency{strict, withoutBadDefaults, withoutAttributes} {
		if s, err = l.link(sources[0].Name, mode); err == nil {
			break
		}
	}
	return s, err
}

// repair changes a schema object that the linker has just copied.
func (k *linker) repair(object map[string]any, namespace string) {
	if object["logicalType"] == "decimal" {
		repairDecimal(object)
	}
	if symbols, ok := object["symbols"].([]any); ok {
		if symbol, ok := object["default"].(string); !ok || !slices.Contains(symbols, any(symbol)) {
			delete(object, "default")
		}
	}
	fields, _ := object["fields"].([]any)
	for _, field := range fields {
		f, _ := field.(map[string]any)
		if k.mode == withoutAttributes {
			maps.DeleteFunc(f, func(key string, _ any) bool { return key != "name" && key != "type" && key != "doc" })
		} else if _, has := f["default"]; has && !k.validDefault(f, namespace) {
			delete(f, "default")
		}
	}
}

// validDefault tries a field in a record of its own.
func (k *linker) validDefault(field map[string]any, namespace string) bool {
	alone := linker{library: k.library, source: k.source, mode: withoutAttributes, written: map[string]bool{}}
	text, _ := json.Marshal(map[string]any{ // it came from JSON
		"type": "record", "name": "_default", "namespace": namespace,
		"fields": []any{map[string]any{"name": "f", "type": alone.link(field["type"], namespace), "default": field["default"]}},
	})
	_, err := Parse(string(text))
	return err == nil
}

// maxPrecision is the most that twmb/avro takes, and far more than a value may use.
const maxPrecision = 1 << 16

func repairDecimal(object map[string]any) {
	number := func(key string) float64 {
		n, _ := object[key].(json.Number)
		f, _ := n.Float64()
		return f
	}
	precision, scale := number("precision"), number("scale")
	fits := object["type"] != "fixed" || precision <= (8*number("size")-1)*math.Log10(2)
	switch {
	case !fits || precision <= 0 || scale < 0 || scale > precision:
		delete(object, "logicalType")
	case precision > maxPrecision:
		object["precision"] = maxPrecision
	}
}
