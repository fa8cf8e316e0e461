package hark

import (
	"time"

	"github.com/hark/hark/internal/failure"
)

// Permanent marks err as one that no further attempt can fix. The record goes
// to the dead-letter topic at once or, without one, is held and retried at the
// longest delay. Permanent(nil) is nil.
func Permanent(err error) error {
	return failure.Mark(err, failure.Permanent, 0)
}

// Unavailable marks err as an outage of something that the handler needs. The
// record waits and uses no attempt, so it is never dead-lettered for it. A wait
// of zero means the listener's usual delays. Unavailable(nil, wait) is nil.
func Unavailable(err error, wait time.Duration) error {
	return failure.Mark(err, failure.Unavailable, wait)
}
