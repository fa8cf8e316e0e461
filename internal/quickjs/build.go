package quickjs

import (
	"strconv"

	lib "modernc.org/libquickjs"

	"github.com/hark/hark/internal/tape"
)

// A Node is the index of a value in a VM's Tape. A script sees it as plain
// data, of which only the parts that it reads are ever built.
type Node int

// lazyValues is what a turn has built from the tape.
//
// An object starts as an empty shell that answers reads from the tape (see
// shell.go). Whatever has an identity is remembered until the turn ends, so
// reading it twice gives the same thing.
type lazyValues struct {
	// built is in order of creation, so a container precedes its contents.
	built []built
	// byNode gives, for each node of the tape, its place in built plus one.
	byNode []int32
	// spare shells were dropped unchanged. Using one again saves an allocation
	// and a release, a third of the cost of a typical call.
	spare []uintptr
	// parsedBytes counts the text that [Parse] was given.
	parsedBytes int

	objectPrototype, bigInt value
}

type built struct {
	value value
	node  int32
	// reads counts a shell's searches of the tape.
	reads int32
	// twin is a plain object with a shell's properties, if one was needed.
	twin uintptr
}

// valueOf lends what has been built from a node, if anything has.
func (l *lazyValues) valueOf(node int) (v value, ok bool) {
	if node >= len(l.byNode) || l.byNode[node] == 0 {
		return v, false
	}
	return l.built[l.byNode[node]-1].value, true
}

const (
	maxSpareShells = 2048
	// shortText is the most that is built afresh each time it is read.
	shortText = 64
)

func (vm *VM) build(node int) value {
	t := &vm.Tape
	switch kind := t.Kind(node); kind {
	case tape.Null:
		return null
	case tape.False, tape.True:
		return boolean(kind == tape.True)
	case tape.Int:
		return vm.integer(t.Int(node))
	case tape.Float:
		return float(t.Float(node))
	case tape.Number:
		f, _ := strconv.ParseFloat(string(t.Text(node)), 64) // out of range is infinite, as in JSON.parse
		return float(f)
	case tape.BigInt:
		if n, err := strconv.ParseInt(string(t.Text(node)), 10, 64); err == nil {
			return vm.integer(n)
		}
	case tape.String:
		if s := t.Text(node); len(s) <= shortText {
			return vm.text(s)
		}
	default:
	}
	return vm.buildOnce(node)
}

func (vm *VM) buildOnce(node int) value {
	t, l := &vm.Tape, &vm.lazy
	if node >= len(l.byNode) {
		l.byNode = append(l.byNode, make([]int32, t.Len()-len(l.byNode))...)
	}
	if v, ok := l.valueOf(node); ok {
		return dup(v)
	}
	var v value
	var items []value
	switch t.Kind(node) {
	case tape.String:
		v = vm.text(t.Text(node))
	case tape.BigInt:
		v = vm.apply(l.bigInt, vm.text(t.Text(node)))
	case tape.Bytes:
		v = vm.uint8Array(t.Text(node))
	case tape.Array: // never a shell: the engine knows an array by its class
		v, items = vm.newArray(t.Count(node))
	default:
		v = vm.newShell(len(l.built))
	}
	if isException(v) {
		// Such as an integer of a million digits. Going on would leave the
		// object that holds it half built, for a script to see.
		vm.halt(vm.caught())
		return lib.XJS_Throw(vm.tls, vm.realm, null)
	}
	l.built = append(l.built, built{value: v, node: int32(node)})
	l.byNode[node] = int32(len(l.built))
	for i, item := 0, node+1; i < len(items); i, item = i+1, t.Next(item) {
		if items[i] = vm.build(item); isException(items[i]) {
			items[i] = undefined
			return exception
		}
	}
	return dup(v)
}

// fill gives target the properties of the Object or Record at node.
func (vm *VM) fill(target value, node int) bool {
	for name, member := range vm.Tape.Members(node) {
		if !vm.define(target, name, vm.build(member)) {
			return false
		}
	}
	return true
}

// find returns the value of that name in the Object or Record at node, or -1.
func (vm *VM) find(node int, name []byte) int {
	t := &vm.Tape
	if t.Kind(node) == tape.Record {
		field := node + 1
		for _, candidate := range t.Fields(node).Names {
			if candidate == string(name) {
				return field
			}
			field = t.Next(field)
		}
		return -1
	}
	found := -1
	for key, end := node+1, t.Next(node); key < end; key = t.Next(key + 1) {
		if string(t.Text(key)) == string(name) {
			found = key + 1 // a later one would win
		}
	}
	return found
}

// releaseTape cuts every tie to the tape. A shell that anything else still
// refers to becomes a plain object; that puts its contents on the list, where
// they are found to be referred to in their turn.
func (vm *VM) releaseTape() {
	l := &vm.lazy
	for i := 0; i < len(l.built); i++ { //nolint:intrange // the list grows
		v := l.built[i].value
		isShell := v.Ftag == lib.EJS_TAG_OBJECT && classOf(v) == shellClass
		if isShell && *references(v) > 1 {
			if !vm.becomePlain(v) {
				return // halted
			}
			isShell = false
		}
		b := l.built[i]
		l.byNode[b.node] = 0
		if b.twin != 0 {
			vm.free(object(b.twin))
		}
		if isShell && len(l.spare) < maxSpareShells && isPristine(v) {
			l.spare = append(l.spare, pointer(v))
		} else {
			vm.free(v)
		}
	}
	if l.built = l.built[:0]; len(l.byNode) > 1<<16 {
		l.built, l.byNode = nil, nil
	}
	l.parsedBytes = 0
	vm.Tape.Reset()
}
