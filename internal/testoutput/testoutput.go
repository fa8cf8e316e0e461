// Package testoutput lets a test read a stream while other goroutines write to it.
//
// Only tests import it. It imports nothing from Hark.
package testoutput

import (
	"strings"
	"sync"
)

// A Buffer is a writer that is safe for concurrent use. The zero value is empty.
type Buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// String returns all that has been written.
func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
