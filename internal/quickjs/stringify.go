package quickjs

import (
	"bytes"
	"math"
	"strconv"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"

	"github.com/hark/hark/internal/tape"
)

// Stringify reaches a script as a function of one value. For plain data it gives
// what JSON.stringify would, several times faster. For anything else it gives
// undefined, having run none of the script's code, so the caller can fall back.
type Stringify struct{}

const (
	// maxQuickDepth also stops a cycle, for JSON.stringify to report.
	maxQuickDepth = 64
	// maxQuickBytes leaves larger texts to the engine, whose memory is limited.
	maxQuickBytes = 4 << 20
)

func (vm *VM) quickJSON(_ *libc.TLS, _ uintptr, _ value, argc int32, argv uintptr) value {
	arrayPrototype := lib.XJS_GetClassProto(vm.tls, vm.realm, lib.EJS_CLASS_ARRAY)
	defer vm.free(arrayPrototype)
	w := jsonWriter{vm: vm, out: make([]byte, 0, 512), objectPrototype: pointer(vm.lazy.objectPrototype), arrayPrototype: pointer(arrayPrototype)}
	if argc == 0 || shapeOf(arrayPrototype).Fproto != w.objectPrototype || hasToJSON(arrayPrototype) || hasToJSON(vm.lazy.objectPrototype) {
		return undefined
	}
	if !w.value(*at[value](argv), 0) {
		return undefined
	}
	return vm.text(w.out)
}

func shapeOf(v value) *lib.TJSShape { return at[lib.TJSShape](at[lib.TJSObject](pointer(v)).Fshape) }

// property is how a shape describes one property. A deleted one has no key.
type property struct {
	flagsAndLink uint32
	key          uint32
}

func (p property) flags() uint32 { return p.flagsAndLink >> 26 }

// propertiesOf returns an object's own properties, oldest first.
func propertiesOf(v value) []property {
	shape := shapeOf(v)
	hashTable := 4 * (uintptr(shape.Fprop_hash_mask) + 1)
	return unsafe.Slice(at[property](at[lib.TJSObject](pointer(v)).Fshape+unsafe.Sizeof(*shape)+hashTable), shape.Fprop_count)
}

func hasToJSON(v value) bool {
	for _, p := range propertiesOf(v) {
		if p.key == lib.EJS_ATOM_toJSON {
			return true
		}
	}
	return false
}

// A jsonWriter's methods report whether what they were given is plain data.
type jsonWriter struct {
	vm                              *VM
	out                             []byte
	objectPrototype, arrayPrototype uintptr
}

func (w *jsonWriter) value(v value, depth int) bool {
	if len(w.out) > maxQuickBytes {
		return false
	}
	switch v.Ftag {
	case lib.EJS_TAG_NULL:
		w.out = append(w.out, "null"...)
	case lib.EJS_TAG_BOOL:
		w.out = strconv.AppendBool(w.out, int32(v.Fu.Fuint641) != 0)
	case lib.EJS_TAG_INT:
		w.out = strconv.AppendInt(w.out, int64(int32(v.Fu.Fuint641)), 10)
	case lib.EJS_TAG_FLOAT64:
		f := math.Float64frombits(v.Fu.Fuint641)
		if f == 0 {
			f = 0 // -0 has no sign here
		}
		w.out = tape.AppendFloat(w.out, f, 64)
		return !math.IsNaN(f) && !math.IsInf(f, 0)
	case lib.EJS_TAG_STRING, lib.EJS_TAG_STRING_ROPE:
		return w.text(v)
	case lib.EJS_TAG_OBJECT:
		if depth == maxQuickDepth {
			return false
		}
		if classOf(v) == shellClass {
			if node := int(w.vm.stateOf(v).node); w.isInOrder(node) {
				return w.members(node, depth+1)
			}
			if !w.vm.becomePlain(v) {
				return false
			}
		}
		if hasToJSON(v) {
			return false
		}
		if classOf(v) == lib.EJS_CLASS_ARRAY {
			return shapeOf(v).Fproto == w.arrayPrototype && w.array(v, depth+1)
		}
		return classOf(v) == lib.EJS_CLASS_OBJECT && shapeOf(v).Fproto == w.objectPrototype && w.object(v, depth+1)
	default:
		return false
	}
	return true
}

func (w *jsonWriter) text(v value) (ok bool) {
	w.vm.lendText(v, func(s []byte) { w.out, ok = tape.AppendQuoted(w.out, s) })
	return ok
}

func (w *jsonWriter) array(v value, depth int) bool {
	storage, length := storageOf(v), *at[value](at[lib.TJSObject](pointer(v)).Fprop)
	if length.Ftag != lib.EJS_TAG_INT || uint32(length.Fu.Fuint641) != storage.count {
		return false // it has holes
	}
	w.out = append(w.out, '[')
	for i, item := range valuesAt(storage.items, int(storage.count)) {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if !w.value(item, depth) {
			return false
		}
	}
	w.out = append(w.out, ']')
	return true
}

func (w *jsonWriter) object(v value, depth int) bool {
	properties := propertiesOf(v)
	members := valuesAt(at[lib.TJSObject](pointer(v)).Fprop, len(properties))
	w.out = append(w.out, '{')
	empty := len(w.out)
	for i, p := range properties {
		if p.key == 0 || p.flags()&lib.MJS_PROP_ENUMERABLE == 0 {
			continue
		}
		if p.flags()&lib.MJS_PROP_TMASK != 0 || p.key&integerAtom != 0 {
			return false // a getter, or an index, which has its own place in the order
		}
		name := w.vm.nameOf(p.key)
		if name.Ftag != lib.EJS_TAG_STRING || members[i].Ftag == lib.EJS_TAG_UNDEFINED {
			continue
		}
		if len(w.out) > empty {
			w.out = append(w.out, ',')
		}
		// The largest indexes are not marked as such, so no key may start with a digit.
		if start := len(w.out); !w.text(name) || mayBeIndex(w.out[start+1:]) {
			return false
		}
		if w.out = append(w.out, ':'); !w.value(members[i], depth) {
			return false
		}
	}
	w.out = append(w.out, '}')
	return true
}

func mayBeIndex(key []byte) bool { return len(key) > 0 && key[0]-'0' <= 9 }

// node writes a value of the tape, and builds no object or string for that.
func (w *jsonWriter) node(node, depth int) (ok bool) {
	t := &w.vm.Tape
	if v, isBuilt := w.vm.lazy.valueOf(node); isBuilt {
		return w.value(v, depth) // the script may have changed it
	}
	switch kind := t.Kind(node); {
	case depth == maxQuickDepth || len(w.out) > maxQuickBytes:
		return false
	case kind == tape.String:
		w.out, ok = tape.AppendQuoted(w.out, t.Text(node))
		return ok
	case kind == tape.Array:
		w.out = append(w.out, '[')
		for item, end := node+1, t.Next(node); item < end; item = t.Next(item) {
			if !w.node(item, depth+1) {
				return false
			}
			w.out = append(w.out, ',')
		}
		w.end(']')
		return true
	case (kind == tape.Object || kind == tape.Record) && w.isInOrder(node):
		return w.members(node, depth+1)
	default:
		v := w.vm.build(node)
		ok = w.value(v, depth)
		w.vm.free(v)
		return ok
	}
}

// isInOrder reports that an object's keys are its properties, as they stand on
// the tape. They are not if one is repeated, or is an index.
func (w *jsonWriter) isInOrder(node int) bool {
	t := &w.vm.Tape
	if t.Kind(node) == tape.Record {
		return true
	}
	if t.Count(node) > maxSearches {
		return false // this search would take too long
	}
	for key, end := node+1, t.Next(node); key < end; key = t.Next(key + 1) {
		if mayBeIndex(t.Text(key)) || w.vm.find(node, t.Text(key)) != key+1 {
			return false
		}
	}
	return true
}

func (w *jsonWriter) members(node, depth int) (ok bool) {
	w.out = append(w.out, '{')
	for name, member := range w.vm.Tape.Members(node) {
		if w.out, ok = tape.AppendQuoted(w.out, name); !ok {
			return false
		}
		if w.out = append(w.out, ':'); !w.node(member, depth) {
			return false
		}
		w.out = append(w.out, ',')
	}
	w.end('}')
	return true
}

// end writes a container's closer, in place of the comma after its last part.
func (w *jsonWriter) end(closer byte) {
	w.out = append(bytes.TrimSuffix(w.out, []byte(",")), closer)
}
