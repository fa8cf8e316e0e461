package registry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hark/hark"
)

func TestCacheIsBounded(t *testing.T) {
	var c cache[int, int]
	for key := range 3 * capacity {
		if got, _ := c.get(t.Context(), key, func(context.Context) (int, error) { return -key, nil }); got != -key {
			t.Fatalf("got %d for %d", got, key)
		}
	}
	if len(c.entries) != capacity {
		t.Errorf("it holds %d entries", len(c.entries))
	}
}

func TestCacheThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cache[string, int]{maxAge: time.Minute}
		away := hark.Unavailable(errors.New("away"), 0)
		loads := 0
		for _, step := range []struct {
			why              string
			after            time.Duration
			answer           error
			value, wantLoads int
		}{
			{"the first load fails", 0, away, 0, 1},
			{"a backlog does not ask again", outageMemory / 2, nil, 0, 1},
			{"but a retry does", outageMemory, nil, 2, 2},
			{"the value is kept", time.Minute / 2, nil, 2, 2},
			{"and outlives an outage", time.Minute, away, 2, 3},
			{"until it can be renewed", 2 * time.Minute, nil, 4, 4},
		} {
			time.Sleep(step.after)
			value, err := c.get(t.Context(), "subject", func(context.Context) (int, error) {
				if loads++; step.answer != nil {
					return 0, step.answer
				}
				return loads, nil
			})
			if value != step.value || (err == nil) != (value > 0) || loads != step.wantLoads {
				t.Errorf("%s: got %d, %v after %d loads", step.why, value, err, loads)
			}
		}
	})
}
