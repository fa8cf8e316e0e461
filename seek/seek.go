// Package seek names places in a partition's log, for a reader to start or end at.
//
// It imports nothing from Hark.
package seek

import "time"

// A Place is a point between two records. The zero value is no place.
type Place struct {
	Kind Kind
	// N is the offset, the count of offsets, or the time in milliseconds since 1970.
	N int64
}

// Kind says how a [Place] is given.
type Kind uint8

// The kinds of place.
const (
	Unset Kind = iota
	ByOffset
	FromEnd
	ByTime
)

// Beginning is before the first record that the log still has.
func Beginning() Place { return Offset(0) }

// End is after the last record that is not part of an open transaction.
func End() Place { return Last(0) }

// Offset is before the record at an offset.
func Offset(offset int64) Place { return Place{ByOffset, offset} }

// Last is n offsets before [End]. Markers and compacted records take up offsets too.
func Last(n int64) Place { return Place{FromEnd, n} }

// Time is between the records stamped before t and those stamped at t or later.
// Timestamps can be out of order, so a reader tests each record against it.
func Time(t time.Time) Place { return Place{ByTime, t.UnixMilli()} }
