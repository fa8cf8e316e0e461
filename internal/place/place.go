// Package place reads a place in a log as people write it, on the command line
// and in R.
//
// It imports only seek.
package place

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/hark/hark/seek"
)

// Parse reads beginning, end, an offset, -N, @MILLISECONDS, a time or a duration.
// A duration is counted back from now, and a time without a zone is in now's.
func Parse(text string, now time.Time) (seek.Place, error) {
	switch text {
	case "beginning", "earliest":
		return seek.Beginning(), nil
	case "end", "latest":
		return seek.End(), nil
	}
	unsigned, marked := strings.CutPrefix(text, "@")
	if !marked {
		unsigned = strings.TrimPrefix(text, "-")
	}
	if n, err := strconv.ParseUint(unsigned, 10, 63); err == nil {
		switch text[0] {
		case '-':
			return seek.Last(int64(n)), nil
		case '@':
			return seek.Time(time.UnixMilli(int64(n))), nil
		}
		return seek.Offset(int64(n)), nil
	}
	if ago, ok := parseAge(strings.TrimPrefix(text, "-")); ok {
		return seek.Time(now.Add(-ago)), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return seek.Time(t), nil
		}
	}
	return seek.Place{}, errors.New("use beginning, end, an offset, -N, a time such as 2026-03-01T09:30:00Z, or a duration such as 2h or 7d")
}

// parseAge adds days to what [time.ParseDuration] reads.
func parseAge(text string) (age time.Duration, ok bool) {
	if count, rest, found := strings.Cut(text, "d"); found {
		days, err := strconv.ParseUint(count, 10, 16)
		if age, text = time.Duration(days)*24*time.Hour, rest; err != nil || rest == "" {
			return age, err == nil
		}
	}
	more, err := time.ParseDuration(text)
	return age + more, err == nil && more >= 0
}

// Reversed reports whether from is certain to be after until.
func Reversed(from, until seek.Place) bool {
	if from.Kind == seek.FromEnd {
		from.N, until.N = until.N, from.N
	}
	return from.Kind == until.Kind && from.N > until.N
}
