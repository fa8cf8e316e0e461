package feed

import (
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
)

func TestBallastIsHeldOnlyInATorrent(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	synctest.Test(t, func(t *testing.T) {
		var b ballast
		for _, step := range []struct{ gogc, rate, want int64 }{
			{100, torrent / 2, 0}, {100, torrent * 2, 6 << 20}, {100, 0, 0}, {40, torrent * 2, 0},
		} {
			debug.SetGCPercent(int(step.gogc))
			for range 1000 {
				time.Sleep(10 * time.Millisecond)
				b.took(step.rate/100, 16<<20)
			}
			b.mu.Lock()
			if held := int64(len(b.blocks)) * ballastBlock; held != step.want {
				t.Errorf("%+v: it holds %d", step, held)
			}
			b.mu.Unlock()
		}
	})
}

func TestBallastOutlivesABubble(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	var b ballast
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			for range 100 {
				time.Sleep(time.Millisecond)
				b.took(1<<20, 16<<20)
			}
			if b.blocks == nil {
				t.Error("it holds nothing")
			}
		})
	}
}

func TestBallastMakesWayForRecords(t *testing.T) {
	for used, kept := range map[int64]bool{7 << 20: true, 9 << 20: false} {
		b, memory := ballast{blocks: [][]byte{nil}}, NewMemory(16<<20)
		memory.used.Store(used)
		if b.adjust(memory, 1); (b.blocks != nil) != kept {
			t.Errorf("with %d bytes buffered, it holds %d blocks", used, len(b.blocks))
		}
	}
}
