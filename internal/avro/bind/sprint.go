package bind

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/hark/hark/internal/avro/wire"
)

// A window is the bytes from some offset of a payload on. It may reach into
// [wire.Padding], by one byte more than its size after a union's index.
type window struct{ bytes [windowBytes]byte }

const (
	windowBytes = 64
	_           = uint(wire.Padding - windowBytes - 1)
)

func (w *window) word() uint64 { return binary.LittleEndian.Uint64(w.bytes[:]) }

// small returns a length or an index, and whether it takes one byte and is not negative.
func (w *window) small() (int, bool) { return int(w.bytes[0] >> 1), w.bytes[0]&0x81 == 0 }

type stringHeader struct {
	data   unsafe.Pointer
	length int
}

// sprint executes instructions from i on while their values are the usual ones, and returns
// the index of the first that it leaves to [machine.step]. It may have stored part of that value.
//
// It makes no call, and so keeps its place in registers. It reports no error: bad bytes
// are unusual too.
//
//nolint:gocognit // its parts are too large to be inlined
func (m *machine) sprint(instructions []instruction, i int, base unsafe.Pointer) int {
	padded, at := m.Padded(), m.Offset()
	if at > len(padded) || len(padded) == 0 || m.careful {
		return i
	}
	data := unsafe.Pointer(unsafe.SliceData(padded))
loop:
	for ; uint(i) < uint(len(instructions)); i++ {
		in, next := &instructions[i], at
		p := unsafe.Add(base, in.offset)
		if in.code >= opOptional {
			if in.code > opSkip {
				break
			}
			if in.nullable {
				index := *(*byte)(unsafe.Add(data, at))
				if next++; index == in.null && next <= len(padded) {
					at = next
					continue
				} else if index != in.null^2 {
					break
				}
			}
			target := unsafe.Pointer(&m.junk)
			if in.code == opOptional {
				s := &m.slabs[in.slab]
				if in.next.code >= opNothing || s.at == s.count {
					break
				}
				target = s.next(1)
				*(*unsafe.Pointer)(p) = target
			}
			in, p = in.next, unsafe.Add(target, in.next.offset)
		}
		// Comparisons, as a table of jumps is slower here.
		switch code, w := in.code, (*window)(unsafe.Add(data, next)); {
		case code == opString:
			length, ok := w.small()
			c, used := &m.chars, m.chars.used
			if !ok || len(c.block)-used <= slack {
				break loop
			}
			// The byte of length is the ASCII that must come first.
			kept := unsafe.Add(unsafe.Pointer(unsafe.SliceData(c.block)), used)
			*(*window)(kept) = *w
			c.used = used + 1 + length
			*(*stringHeader)(p) = stringHeader{unsafe.Add(kept, 1), length}
			next += 1 + length
		case code <= opTime:
			n, size, ok := wire.Varint(w.word())
			if next += size; !ok || n < in.least || n > ^in.least {
				break loop
			}
			switch code {
			case opInt64:
				*(*int64)(p) = n
			case opInt32:
				*(*int32)(p) = int32(n)
			default:
				*(*time.Time)(p) = time.Unix(0, n*int64(in.unit)).UTC()
			}
		case code == opFloat64:
			*(*uint64)(p) = w.word()
			next += 8
		case code == opFloat32:
			*(*uint32)(p) = uint32(w.word())
			next += 4
		case code == opBool && w.bytes[0] <= 1:
			*(*byte)(p) = w.bytes[0]
			next++
		case code == opEnum:
			symbol, ok := w.small()
			if !ok || symbol >= len(in.node.Symbols) || in.node.Symbols[symbol] == "" {
				break loop
			}
			*(*string)(p) = in.node.Symbols[symbol]
			next++
		case code == opPass:
			length, ok := w.small()
			if next += 1 + length; !ok {
				break loop
			}
		case code != opNothing:
			break loop
		}
		if next > len(padded) {
			break
		}
		at = next
	}
	m.Pass(at)
	return i
}
