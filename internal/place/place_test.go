package place

import (
	"testing"
	"time"

	"github.com/hark/hark/seek"
)

func TestParse(t *testing.T) {
	zone := time.FixedZone("", 3600)
	now := time.Date(2026, 3, 8, 12, 0, 0, 0, zone)
	for text, want := range map[string]seek.Place{
		"beginning": seek.Beginning(), "end": seek.End(), "0": seek.Offset(0), "1200": seek.Offset(1200), "-10": seek.Last(10),
		"@1500": {Kind: seek.ByTime, N: 1500}, "90m": seek.Time(now.Add(-90 * time.Minute)), "-2h": seek.Time(now.Add(-2 * time.Hour)),
		"7d": seek.Time(now.AddDate(0, 0, -7)), "1d12h": seek.Time(now.Add(-36 * time.Hour)),
		"2026-03-08": seek.Time(now.Add(-12 * time.Hour)), "2026-03-08 12:00": seek.Time(now),
		"2026-03-08T11:00:00.250Z": seek.Time(now.Add(250 * time.Millisecond)), "2026-03-08T13:00+02:00": seek.Time(now),
	} {
		if got, err := Parse(text, now); err != nil || got != want {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-", "@-5", "--5", "yesterday", "d", "1.5", "03/08/2026", "2026-13-01", "99999999999999999999"} {
		if got, err := Parse(text, now); err == nil {
			t.Errorf("%q gives %v, want an error", text, got)
		}
	}
}
