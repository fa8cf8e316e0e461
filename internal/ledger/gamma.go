package ledger

import "math/bits"

// Elias gamma code writes a positive number of k bits as k-1 zeros and then the
// number. Short runs cost about what a bitmap would, and long ones almost nothing.

type gammaWriter struct {
	bytes []byte
	bits  int
}

func (w *gammaWriter) write(n uint64) {
	for shift := 2*bits.Len64(n) - 2; shift >= 0; shift-- {
		if w.bits%8 == 0 {
			w.bytes = append(w.bytes, 0)
		}
		w.bytes[w.bits/8] |= byte(n>>shift&1) << (7 - w.bits%8)
		w.bits++
	}
}

type gammaReader struct {
	bytes []byte
	bits  int
}

// read returns the next number, or 0 if there is none that fits an int64.
func (r *gammaReader) read() int64 {
	var n int64
	for zeros := 0; r.bits < 8*len(r.bytes) && zeros < 63; {
		n = n<<1 | int64(r.bytes[r.bits/8]>>(7-r.bits%8)&1)
		r.bits++
		switch {
		case n == 0:
			zeros++
		case zeros == 0:
			return n
		default:
			zeros--
		}
	}
	return 0
}
