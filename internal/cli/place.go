package cli

import (
	"time"

	"github.com/hark/hark/internal/place"
	"github.com/hark/hark/seek"
)

const placeHelp = `A PLACE is one of:
  beginning, end
  1200                   an offset
  -10                    that many offsets before the end of each partition
  2026-03-01T09:30:00Z   a time; seconds, zone and time of day are optional (local time)
  @1772357400000         a time in milliseconds since 1970
  90s, 15m, 2h, 7d       that long ago`

// placeFlag is a flag that holds a place in a log.
type placeFlag struct {
	seek.Place
	text string
}

func (f *placeFlag) String() string { return f.text }
func (f *placeFlag) Type() string   { return "PLACE" }

func (f *placeFlag) Set(text string) (err error) {
	f.text = text
	f.Place, err = place.Parse(text, time.Now())
	return err
}
