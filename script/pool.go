package script

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hark/hark"
)

// idleTime is how long an instance goes unused, at least, before it is freed.
const idleTime = 30 * time.Second

// The states of a slot. Whoever moves one out of idle or stale owns its instance.
const (
	busy int32 = iota
	idle
	stale // idle at the last sweep, and ever since
)

type slot struct {
	*instance
	state atomic.Int32
}

func (s *slot) claim() bool {
	return s.state.CompareAndSwap(idle, busy) || s.state.CompareAndSwap(stale, busy)
}

// A pool holds the instances of one version of a script. It grows only when all
// are busy, so the listeners' concurrency bounds it.
type pool struct {
	program    *Program
	options    *Options
	style      style
	hasOnError bool

	// recent hands a goroutine the slot that its core used last, without a lock.
	// An instance that moves to another core drags its heap through the caches.
	// It is only a hint: it may forget a slot, or hold one that is taken.
	recent sync.Pool
	closed atomic.Bool

	mu      sync.Mutex
	slots   []*slot
	sweeper *time.Timer // nil while there is nothing to sweep
}

func newPool(first *instance) *pool {
	p := &pool{program: first.program, options: first.options, style: first.exports.style, hasOnError: first.exports.onError.Exists()}
	p.release(p.add(first), true)
	return p
}

// run gives start an instance to itself, and waits for all that the script starts.
func (p *pool) run(ctx context.Context, start func(*instance) error) error {
	s, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	reusable := false // after a panic
	defer func() { p.release(s, reusable) }()
	s.begin(ctx)
	err = s.finish(start(s.instance))
	reusable = s.reusable()
	// A script that logs and goes on must not drain its topic while it cannot send.
	return cmp.Or(s.outage, err)
}

func (p *pool) acquire(ctx context.Context) (*slot, error) {
	for {
		s, _ := p.recent.Get().(*slot)
		if s == nil {
			break
		}
		if s.claim() {
			return s, nil
		}
	}
	if s := p.claimAny(); s != nil {
		return s, nil
	}
	in, err := newInstance(ctx, p.program, p.options)
	if err == nil && (in.exports.problem != nil || in.exports.style != p.style) {
		in.close()
		err = errExportsChanged
	}
	if err != nil {
		// The top level ran before, and no record is to blame if it fails now.
		return nil, hark.Unavailable(err, 0)
	}
	return p.add(in), nil
}

func (p *pool) claimAny() *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.slots, (*slot).claim); i >= 0 {
		return p.slots[i]
	}
	return nil
}

func (p *pool) add(in *instance) *slot {
	s := &slot{instance: in}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots = append(p.slots, s); len(p.slots) > 1 && p.sweeper == nil {
		p.sweeper = time.AfterFunc(idleTime, p.sweep)
	}
	return s
}

func (p *pool) release(s *slot, reusable bool) {
	if reusable {
		s.state.Store(idle)
		// In this order, either close sees the slot idle or this sees the pool closed.
		if !p.closed.Load() {
			p.recent.Put(s)
			return
		}
		if !s.claim() {
			return
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free(s)
}

// free needs the lock, and the slot claimed.
func (p *pool) free(s *slot) {
	s.close()
	p.slots = slices.DeleteFunc(p.slots, func(other *slot) bool { return other == s })
	if len(p.slots) <= 1 && p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
}

// sweep frees what has not been used since the last sweep. It keeps one
// instance, so a quiet handler keeps its module's variables.
func (p *pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slices.Backward(slices.Clone(p.slots)) {
		if len(p.slots) > 1 && s.state.CompareAndSwap(stale, busy) {
			p.free(s)
		}
		s.state.CompareAndSwap(idle, stale)
	}
	if p.sweeper != nil {
		p.sweeper.Reset(idleTime)
	}
}

// close frees the idle instances. A call that still comes gets one of its own.
func (p *pool) close() {
	p.closed.Store(true)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slices.Clone(p.slots) {
		if s.claim() {
			p.free(s)
		}
	}
}
