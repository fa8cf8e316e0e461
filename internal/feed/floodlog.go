package feed

import (
	"log/slog"
	"sync"
	"time"

	"github.com/hark/hark/internal/failure"
)

// A listener logs at most floodLines failures in a floodWindow, and counts the rest.
const (
	floodLines  = 100
	floodWindow = 10 * time.Second
)

// floodLog logs failures, and sums a flood of them up.
type floodLog struct {
	logger *slog.Logger

	mu     sync.Mutex
	opened time.Time // the current window
	lines  int
	unsaid int
	last   []any
}

func (l *floodLog) warn(message string, err error, args []any) {
	args = append(args, "error", err)
	if l.suppress(args) {
		return
	}
	if stack := failure.Stack(err); stack != "" {
		args = append(args, "stack", stack)
	}
	l.logger.Warn(message, args...)
}

func (l *floodLog) suppress(args []any) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); now.Sub(l.opened) >= floodWindow {
		l.opened, l.lines = now, 0
	}
	if l.lines++; l.lines <= floodLines {
		return false
	}
	if l.unsaid++; l.unsaid == 1 {
		time.AfterFunc(time.Second, l.summarise)
	}
	l.last = args
	return true
}

func (l *floodLog) summarise() {
	l.mu.Lock()
	count, last := l.unsaid, l.last
	l.unsaid, l.last = 0, nil
	l.mu.Unlock()
	l.logger.Warn("more failures than can be logged", "count", count, slog.Group("last", last...))
}
