package feed

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestBallastIsHeldOnlyInATorrent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &NewMemory(16 << 20).ballast
		for _, step := range []struct{ rate, want int64 }{{torrent / 2, 0}, {torrent * 2, 4 << 20}, {0, 0}} {
			for range 1000 {
				time.Sleep(10 * time.Millisecond)
				b.took(step.rate / 100)
			}
			b.mu.Lock()
			if held := int64(len(b.blocks)) * ballastBlock; held != step.want {
				t.Errorf("at %d bytes a second it holds %d, want %d", step.rate, held, step.want)
			}
			b.mu.Unlock()
		}
	})
}
