package tape

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf8"
)

// plainPrefix counts the leading bytes of s that are ASCII and stand for
// themselves in a JSON string. It looks at eight at a time.
func plainPrefix(s []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64(s[i:])
		// A borrow can only flag a byte above one that is rightly flagged.
		if found := (w | (w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) & tops; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] < utf8.RuneSelf && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

var escaped = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// AppendQuoted appends s as a JSON string. If s is not UTF-8, it returns dst as
// it was, and false.
func AppendQuoted(dst, s []byte) ([]byte, bool) {
	const hex = "0123456789abcdef"
	out := append(dst, '"') //nolint:gocritic // dst is the result on failure
	for {
		plain := plainPrefix(s)
		out, s = append(out, s[:plain]...), s[plain:]
		if len(s) == 0 {
			return append(out, '"'), true
		}
		size := 1
		switch c := s[0]; {
		case c >= utf8.RuneSelf:
			if _, size = utf8.DecodeRune(s); size == 1 {
				return dst, false
			}
			out = append(out, s[:size]...)
		case escaped[c] != 0:
			out = append(out, '\\', escaped[c])
		default:
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
		s = s[size:]
	}
}

// AppendBase64 appends b as a JSON string in standard base64.
func AppendBase64(dst, b []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), b), '"')
}

// AppendFloat appends a number of 32 or 64 bits as JavaScript would write it.
// NaN and the infinities, which JSON lacks, become strings.
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		dst = strconv.AppendFloat(dst, f, 'e', -1, bitSize)
		if n := len(dst); string(dst[n-4:n-1]) == "e-0" {
			dst = append(dst[:n-2], dst[n-1])
		}
		return dst
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
	}
}
