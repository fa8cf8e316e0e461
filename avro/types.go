package avro

import (
	"github.com/hark/hark/internal/avro/bind"
	"github.com/hark/hark/internal/avro/logical"
)

// Union marks the struct that embeds it as a union. Each other field is one
// branch: a pointer, slice or map, tagged with the branch's full name or kind.
// Decoding sets exactly one of them, or none for null.
//
// As the T of [Into], such a struct also reads a topic of several record types:
//
//	type Event struct {
//		avro.Union
//		Created *Created `avro:"shop.Created"`
//		Deleted *Deleted `avro:"shop.Deleted"`
//	}
type Union = bind.Union

// Decimal is an exact value of the logical types decimal and big-decimal. The
// zero value is 0. Its methods are:
//
//	String() string      // "-1.230", with exactly Scale decimals; it marshals as that text too
//	Rat() *big.Rat       // for arithmetic and comparison
//	Unscaled() *big.Int  // -1230
//	Scale() int          // 3
type Decimal = logical.Decimal

// NewDecimal returns unscaled / 10^scale: NewDecimal(1999, 2) is 19.99.
func NewDecimal(unscaled int64, scale int) Decimal { return logical.NewDecimal(unscaled, scale) }

// ParseDecimal reads text such as "-1.23". The scale is the number of decimals written.
func ParseDecimal(text string) (Decimal, error) { return logical.ParseDecimal(text) }

// Duration is a value of the logical type duration. Its fields Months, Days and
// Milliseconds are separate, since neither a month nor a day has a fixed length.
type Duration = logical.Duration
