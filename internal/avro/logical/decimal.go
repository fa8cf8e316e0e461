package logical

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
)

// Printing a number takes more than linear time, and a scale of a few bytes
// could ask for gigabytes of zeros. Both limits are above PostgreSQL's 1,000.
const (
	maxDecimalBytes = 4096
	maxScale        = 10_000
)

var (
	errDecimalSize = fmt.Errorf("a decimal is past the limit of %d bytes and a scale of %d", maxDecimalBytes, maxScale)
	errBigDecimal  = errors.New("a big-decimal is damaged")
)

// A Decimal is an exact number: an integer divided by ten to the power of a scale.
// The zero value is 0.
type Decimal struct {
	small int64
	large *big.Int // only if the integer does not fit in small; never changed
	scale int
}

// NewDecimal returns unscaled / 10^scale.
func NewDecimal(unscaled int64, scale int) Decimal { return Decimal{small: unscaled, scale: scale} }

func fromBig(unscaled *big.Int, scale int) Decimal {
	if unscaled.IsInt64() {
		return NewDecimal(unscaled.Int64(), scale)
	}
	return Decimal{large: unscaled, scale: scale}
}

// readDecimal reads a big-endian integer in two's complement.
func readDecimal(b []byte, scale int) (Decimal, error) {
	if len(b) > maxDecimalBytes || scale > maxScale || scale < -maxScale {
		return Decimal{}, errDecimalSize
	}
	var n int64
	if len(b) > 0 {
		n = int64(int8(b[0])) >> 7
	}
	for _, next := range b {
		if n != n<<8>>8 {
			large := new(big.Int).SetBytes(b)
			if n < 0 {
				large.Sub(large, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(b))))
			}
			return Decimal{large: large, scale: scale}, nil
		}
		n = n<<8 | int64(next)
	}
	return NewDecimal(n, scale), nil
}

// readBigDecimal reads a big-decimal, which is Avro bytes and then an int, its scale.
func readBigDecimal(b []byte) (Decimal, error) {
	size, n := binary.Varint(b)
	if n <= 0 || size < 0 || size > int64(len(b)-n) {
		return Decimal{}, errBigDecimal
	}
	unscaled, rest := b[n:n+int(size)], b[n+int(size):]
	scale, n := binary.Varint(rest)
	if n <= 0 || n != len(rest) || scale != int64(int32(scale)) {
		return Decimal{}, errBigDecimal
	}
	return readDecimal(unscaled, int(scale))
}

var decimalText = regexp.MustCompile(`^([+-]?\d*)(?:\.(\d+))?(?:[eE]([+-]?\d{1,6}))?$`)

// ParseDecimal reads text such as "-1.23" or "5E+3". The scale is as written.
func ParseDecimal(text string) (Decimal, error) {
	if len(text) > 2*maxScale {
		return Decimal{}, errDecimalSize
	}
	if parts := decimalText.FindStringSubmatch(text); parts != nil {
		exponent, _ := strconv.Atoi(parts[3])
		scale := len(parts[2]) - exponent
		if unscaled, ok := new(big.Int).SetString(parts[1]+parts[2], 10); ok {
			if unscaled.BitLen() >= 8*maxDecimalBytes || scale > maxScale || scale < -maxScale {
				return Decimal{}, errDecimalSize
			}
			return fromBig(unscaled, scale), nil
		}
	}
	return Decimal{}, errors.New("a decimal must be written like -1234.56")
}

// Unscaled returns d's digits as an integer: 123 for 1.23.
func (d Decimal) Unscaled() *big.Int {
	if d.large != nil {
		return new(big.Int).Set(d.large)
	}
	return big.NewInt(d.small)
}

// Scale returns the number of digits after the point: 2 for 1.23.
func (d Decimal) Scale() int { return d.scale }

// Rat returns d as a fraction, for arithmetic and comparison.
func (d Decimal) Rat() *big.Rat {
	return new(big.Rat).Mul(new(big.Rat).SetInt(d.Unscaled()), powerOfTen(-d.scale))
}

func powerOfTen(n int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(n, -n))), nil))
	if n < 0 {
		return power.Inv(power)
	}
	return power
}

// String returns d with exactly its scale's decimals.
func (d Decimal) String() string { return string(d.append(nil)) }

// AppendText implements [encoding.TextAppender].
func (d Decimal) AppendText(dst []byte) ([]byte, error) { return d.append(dst), nil }

// MarshalText implements [encoding.TextMarshaler].
func (d Decimal) MarshalText() ([]byte, error) { return d.append(nil), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Decimal) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDecimal(string(text))
	return err
}

func (d Decimal) append(dst []byte) []byte {
	first := len(dst)
	if d.large != nil {
		dst = d.large.Append(dst, 10)
	} else {
		dst = strconv.AppendInt(dst, d.small, 10)
	}
	if dst[first] == '-' {
		first++
	}
	switch digits := len(dst) - first; {
	case d.scale == 0:
		return dst
	case d.scale < 0:
		return strconv.AppendInt(append(dst, "E+"...), int64(-d.scale), 10)
	case digits <= d.scale:
		zeros := d.scale + 1 - digits
		dst = append(dst, make([]byte, zeros)...)
		copy(dst[first+zeros:], dst[first:])
		for i := range zeros {
			dst[first+i] = '0'
		}
	}
	point := len(dst) - d.scale
	dst = append(dst, 0)
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// decimalBytes returns d as a decimal(precision, scale) stores it: in size
// bytes, or in as few as possible if size is 0.
func decimalBytes(d Decimal, precision, scale, size int) ([]byte, error) {
	scaled := d.Rat()
	if !scaled.Mul(scaled, powerOfTen(scale)).IsInt() {
		return nil, fmt.Errorf("it has more than %d decimals", scale)
	}
	if len(new(big.Int).Abs(scaled.Num()).String()) > precision {
		return nil, fmt.Errorf("it has more than %d digits before the point", precision-scale)
	}
	return twosComplement(scaled.Num(), size), nil
}

// bigDecimalBytes is the reverse of [readBigDecimal].
func bigDecimalBytes(d Decimal) []byte {
	unscaled := twosComplement(d.Unscaled(), 0)
	return slices.Concat(binary.AppendVarint(nil, int64(len(unscaled))), unscaled, binary.AppendVarint(nil, int64(d.scale)))
}

func twosComplement(n *big.Int, size int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, max(size, n.BitLen()/8+1)))
	}
	b := twosComplement(new(big.Int).Not(n), size)
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}
