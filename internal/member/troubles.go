package member

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hark/hark/internal/diagnose"
)

// remindTime is how often a trouble that lasts is logged again.
const remindTime = 30 * time.Second

// An aspect is a part of the member's work that can be in trouble. Status names
// the earliest, as it tends to cause the later ones.
type aspect uint8

const (
	connection aspect = iota
	metadata
	membership
	offsets
	fetching
	commits
)

// A subject is what a trouble is about. Without a topic it concerns all subscriptions.
type subject struct {
	aspect aspect
	topic  string
	index  int32 // of a partition or, without a topic, of a broker
}

// troubles holds what a member is waiting for, and logs each thing when it starts.
type troubles struct {
	logger *slog.Logger

	mu      sync.Mutex
	current map[subject]error
	logged  map[subject]time.Time
}

func newTroubles(logger *slog.Logger) *troubles {
	return &troubles{logger: logger, current: map[subject]error{}, logged: map[subject]time.Time{}}
}

// report notes the latest outcome for a subject, and logs it if it is a new failure.
func (t *troubles) report(about subject, err error) {
	t.note(about, err)
	if err != nil && t.dueInLog(about) {
		t.logger.Warn("waiting for Kafka", "error", diagnose.Explain(err))
	}
}

// note is report without the log.
func (t *troubles) note(about subject, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		delete(t.current, about)
	} else {
		t.current[about] = err
	}
}

// dueInLog also keeps a trouble that comes and goes, or that strikes all of a
// topic's partitions, to one line.
func (t *troubles) dueInLog(about subject) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	about.index = 0
	if time.Since(t.logged[about]) < remindTime {
		return false
	}
	t.logged[about] = time.Now()
	return true
}

// forget drops all that is known of a topic.
func (t *troubles) forget(topic string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.current, func(about subject, _ error) bool { return about.topic == topic })
	maps.DeleteFunc(t.logged, func(about subject, _ time.Time) bool { return about.topic == topic })
}

// first returns the main trouble of the member, or of the topics that count.
func (t *troubles) first(counts func(topic string) bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	subjects := slices.DeleteFunc(slices.Collect(maps.Keys(t.current)), func(about subject) bool {
		return about.topic != "" && !counts(about.topic)
	})
	if len(subjects) == 0 {
		return nil
	}
	return diagnose.Explain(t.current[slices.MinFunc(subjects, func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.aspect, b.aspect), cmp.Compare(a.topic, b.topic), cmp.Compare(a.index, b.index))
	})])
}
