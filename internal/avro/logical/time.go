// Package logical owns Avro's logical types: their Go values, and their text
// in JSON and scripts. No conversion here rounds.
//
// It imports only the schema package.
package logical

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"time"

	"github.com/hark/hark/internal/avro/schema"
)

const secondsPerDay = 24 * 60 * 60

// ErrTimeOfDay is for a time-millis or time-micros that no clock shows.
var ErrTimeOfDay = errors.New("a time of day must be from 00:00 to just before 24:00")

var (
	errTooFine = errors.New("it is more precise than the schema's type, and would be cut short")
	errRange   = errors.New("it is out of the range of the schema's type")
)

// Unit returns what a date, time or timestamp counts.
func Unit(l schema.Logical) time.Duration {
	switch l {
	case schema.Date:
		return 24 * time.Hour
	case schema.TimeMillis, schema.TimestampMillis, schema.LocalTimestampMillis:
		return time.Millisecond
	case schema.TimeMicros, schema.TimestampMicros, schema.LocalTimestampMicros:
		return time.Microsecond
	default:
		return time.Nanosecond
	}
}

// Time returns the moment that is n units after 1970, in UTC.
func Time(n int64, unit time.Duration) time.Time {
	switch unit {
	case time.Millisecond:
		return time.UnixMilli(n).UTC()
	case time.Microsecond:
		return time.UnixMicro(n).UTC()
	case time.Nanosecond:
		return time.Unix(0, n).UTC()
	default:
		return time.Unix(n*secondsPerDay, 0).UTC()
	}
}

// TimeOfDay returns n units as the time since midnight, if that is within a day.
func TimeOfDay(n int64, unit time.Duration) (time.Duration, bool) {
	d := time.Duration(n * int64(unit))
	return d, uint64(n) < secondsPerDay*1e6 && d < 24*time.Hour
}

// AppendTime appends a date, time or timestamp in ISO 8601, at the type's precision.
func AppendTime(dst []byte, l schema.Logical, n int64) ([]byte, error) {
	unit := Unit(l)
	if l.IsTime() {
		d, ok := TimeOfDay(n, unit)
		if !ok {
			return dst, ErrTimeOfDay
		}
		return appendClock(dst, uint32(d/time.Second), uint32(d%time.Second), unit), nil
	}
	t := Time(n, unit)
	year, month, day := t.Date()
	dst = appendYear(dst, year)
	dst = append(dst, '-', tens[month], ones[month], '-', tens[day], ones[day])
	if l == schema.Date {
		return dst, nil
	}
	second := t.Unix() % secondsPerDay
	if second < 0 {
		second += secondsPerDay
	}
	dst = appendClock(append(dst, 'T'), uint32(second), uint32(t.Nanosecond()), unit)
	if l.IsLocal() {
		return dst, nil
	}
	return append(dst, 'Z'), nil
}

// The digits of the numbers below 100.
var tens, ones = func() (tens, ones [100]byte) {
	for i := range byte(100) {
		tens[i], ones[i] = '0'+i/10, '0'+i%10
	}
	return tens, ones
}()

// appendYear writes years outside 0000 to 9999 as JavaScript's Date reads them.
func appendYear(dst []byte, year int) []byte {
	switch {
	case year < 0:
		dst, year = append(dst, '-'), -year
	case year > 9999:
		dst = append(dst, '+')
	default:
		return append(dst, tens[year/100], ones[year/100], tens[year%100], ones[year%100])
	}
	for place := 100_000; place > year; place /= 10 {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(year), 10)
}

func appendClock(dst []byte, second, nanos uint32, unit time.Duration) []byte {
	h, m, s := second/3600, second/60%60, second%60
	dst = append(dst, tens[h], ones[h], ':', tens[m], ones[m], ':', tens[s], ones[s], '.')
	dst = appendThousandths(dst, nanos/1e6)
	if unit < time.Millisecond {
		dst = appendThousandths(dst, nanos/1e3%1e3)
	}
	if unit < time.Microsecond {
		dst = appendThousandths(dst, nanos%1e3)
	}
	return dst
}

func appendThousandths(dst []byte, n uint32) []byte {
	return append(dst, '0'+byte(n/100), tens[n%100], ones[n%100])
}

var yearFirst = regexp.MustCompile(`^(\d{4}|[+-]\d{4,9})(-.*)$`)

// ParseTime is the reverse of [AppendTime]. It also takes a shorter fraction, an
// instant in any zone, and a date as midnight UTC, which is how JavaScript holds one.
func ParseTime(l schema.Logical, text string) (int64, error) {
	layout, example := time.RFC3339, "2024-05-17T09:30:00Z"
	switch {
	case l.IsTime():
		layout, example, text = time.DateTime, "09:30:00", "1970-01-01 "+text
	case l == schema.Date:
		example = "2024-05-17"
	case l.IsLocal():
		layout, example = "2006-01-02T15:04:05", "2024-05-17T09:30:00, with no zone"
	}
	parts := yearFirst.FindStringSubmatch(text)
	if parts != nil {
		if l == schema.Date && len(parts[2]) == len("-05-17") {
			layout = time.DateOnly
		}
		// Package time parses only four-digit years, but the calendar repeats every 400.
		year, _ := strconv.Atoi(parts[1])
		like := 2400 + year%400
		if t, err := time.ParseInLocation(layout, strconv.Itoa(like)+parts[2], time.UTC); err == nil {
			_, offset := t.Zone()
			return FromTime(l, t.In(time.FixedZone("", offset)).AddDate(year-like, 0, 0))
		}
	}
	return 0, errors.New("it must be written like " + example)
}

// FromTime returns t as a count of the type's units. A date or local timestamp
// is what t's own calendar and clock show.
func FromTime(l schema.Logical, t time.Time) (int64, error) {
	seconds := t.Unix()
	if _, offset := t.Zone(); l == schema.Date || l.IsLocal() {
		seconds += int64(offset)
	}
	nanos := new(big.Int).Mul(big.NewInt(seconds), big.NewInt(1e9))
	nanos.Add(nanos, big.NewInt(int64(t.Nanosecond())))
	n, rest := nanos.QuoRem(nanos, big.NewInt(int64(Unit(l))), new(big.Int))
	switch {
	case rest.Sign() != 0:
		return 0, errTooFine
	case !n.IsInt64(), l == schema.Date && (n.Int64() > math.MaxInt32 || n.Int64() < math.MinInt32):
		return 0, errRange
	}
	return n.Int64(), nil
}

// FromTimeOfDay returns the time since midnight as a count of the type's units.
func FromTimeOfDay(l schema.Logical, d time.Duration) (int64, error) {
	if d < 0 || d >= 24*time.Hour {
		return 0, ErrTimeOfDay
	}
	return FromTime(l, time.Unix(0, int64(d)))
}
