package schedule

import (
	"math"
	"time"
)

// Backoff is a wait that doubles up to a limit.
type Backoff struct{ First, Max time.Duration }

// After returns the wait after so many failures in a row, from 1. A random number
// in [0, 1) takes up to a fifth off, so that records that failed together do not
// come back together.
func (b Backoff) After(failures int, random float64) time.Duration {
	wait := min(math.Ldexp(float64(b.First), failures-1), float64(b.Max))
	return time.Duration(wait * (1 - random/5))
}
