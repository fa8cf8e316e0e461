package quickjs

import (
	"modernc.org/libc"
	lib "modernc.org/libquickjs"

	"github.com/hark/hark/internal/tape"
)

// Parse reaches a script as a function of one string. It gives what
// JSON.parse would, but by way of the tape, so that only the parts that are read
// are built. Where it cannot, as for invalid JSON, it gives undefined.
type Parse struct{}

// maxParsedBytes bounds what one turn puts on the tape, which is outside the
// heap's limit and is not emptied until the turn ends.
const maxParsedBytes = 1 << 20

func (vm *VM) quickParse(_ *libc.TLS, _ uintptr, _ value, argc int32, argv uintptr) value {
	if argc == 0 || at[value](argv).Ftag != lib.EJS_TAG_STRING && at[value](argv).Ftag != lib.EJS_TAG_STRING_ROPE {
		return undefined
	}
	t := &vm.Tape
	root, parsed := t.Len(), false
	vm.lendText(*at[value](argv), func(text []byte) {
		vm.lazy.parsedBytes += len(text)
		parsed = vm.lazy.parsedBytes <= maxParsedBytes && t.AddJSON(text) == nil
	})
	for node := root; parsed && node < t.Len(); node++ {
		parsed = !isBigInt(t, node) // JSON.parse would round it
	}
	if !parsed {
		return undefined
	}
	return vm.build(root)
}

// isBigInt reports that a node may be built as a bigint.
func isBigInt(t *tape.Tape, node int) bool {
	return t.Kind(node) == tape.BigInt || t.Kind(node) == tape.Int && !isSafe(t.Int(node))
}
