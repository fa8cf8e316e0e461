package feed

import "time"

// rateSlack is how far the rate limit catches up after a timer that fired late.
const rateSlack = 10 * time.Millisecond

// pace holds new runs back, for the rate limit and between probes.
type pace struct {
	notBefore time.Time
	resting   bool // a timer is set for notBefore
	timer     *time.Timer
}

// rests reports whether it is too early for a run, and if so sets a timer.
func (f *Feed) rests(now time.Time) bool {
	if now.Before(f.pace.notBefore) {
		f.pace.resting = true
		f.pace.timer = time.AfterFunc(f.pace.notBefore.Sub(now), func() {
			f.locked(func() { f.pace.resting = false })
		})
	}
	return f.pace.resting
}

// hurry ends the current rest.
func (f *Feed) hurry() {
	if f.pace.resting {
		f.pace.timer.Stop()
	}
	f.pace = pace{}
}

// spend charges n records to the rate limit.
func (f *Feed) spend(n int, now time.Time) {
	if f.Rate == 0 {
		return
	}
	from := f.pace.notBefore
	if now.Sub(from) > rateSlack {
		from = now
	}
	f.pace.notBefore = from.Add(time.Duration(float64(n) / f.Rate * float64(time.Second)))
}

// atRate caps n at what the rate limit allows in a span of time, but at least 1.
func (f *Feed) atRate(n int, span time.Duration) int {
	if f.Rate == 0 {
		return n
	}
	return int(max(min(float64(n), f.Rate*span.Seconds()), 1))
}
