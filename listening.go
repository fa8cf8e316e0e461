package hark

import (
	"fmt"
	"regexp"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/member"
	"github.com/hark/hark/internal/schedule"
)

// A listening is a listener from its start until it has stopped.
type listening struct {
	Listener
	pattern      *regexp.Regexp
	key          memberKey
	connect      []kgo.Opt
	letters      *Producer // nil without a dead-letter topic
	feed         *feed.Feed
	subscription *member.Subscription

	awaits  []<-chan struct{} // the gate, and listeners that must be gone first
	stopped chan struct{}     // closed, under the runtime's lock, when a stop is asked for
	done    chan struct{}
	err     error // of the stop; set before done is closed

	// Guarded by the runtime's lock.
	member   *sharedMember
	overlaps map[string]bool // topics that its pattern leaves to another listener
	replay   *replayClaim    // nil unless a replay is running
}

// prepare makes all that a listener needs, without connecting.
func (rt *Runtime) prepare(given Listener) (*listening, error) {
	resolved, err := given.resolve(rt.config.Kafka)
	if err != nil {
		return nil, err
	}
	l := &listening{
		Listener: resolved, key: memberKey{resolved.Kafka.Identity(), resolved.Group, resolved.Pattern},
		stopped: make(chan struct{}), done: make(chan struct{}), overlaps: map[string]bool{},
	}
	l.Handler = l.Handler.traced(rt.tracer, l.Group)
	settings := l.feedSettings()
	settings.Memory, settings.Logger = rt.memory, rt.options.Logger.With("listener", l.Name)
	if !l.Disabled {
		if l.connect, err = l.Kafka.ClientOptions(); err != nil {
			return nil, fmt.Errorf("listener %q: %w", l.Name, err)
		}
	}
	if !l.Disabled && l.DeadLetter != "" {
		if l.letters, err = rt.Producer(given.Kafka); err != nil {
			return nil, fmt.Errorf("listener %q: %w", l.Name, err)
		}
		settings.DeadLetter = l.letters.deadLetters(l.DeadLetter, l.Group)
	}
	l.feed = feed.New(settings)
	l.subscription = &member.Subscription{Feed: l.feed, Topics: l.Topics}
	if l.Pattern != "" {
		if l.pattern, err = regexp.Compile("^(?:" + l.Pattern + ")$"); err != nil {
			return nil, fmt.Errorf("listener %q: %w", l.Name, err)
		}
		l.subscription.Match = func(topic string) bool { return rt.matches(l, topic) }
	}
	if rt.options.Gate != nil {
		l.awaits = append(l.awaits, rt.options.Gate)
	}
	return l, nil
}

func (l *listening) feedSettings() feed.Settings {
	s := feed.Settings{
		Call:  l.Handler.call,
		Order: schedule.Order(l.Order), Concurrency: l.Concurrency, Timeout: l.Timeout, Rate: l.Rate,
		MaxUncommitted: l.Kafka.Consumer().MaxPollRecords,
		Backoff:        schedule.Backoff{First: l.RetryDelay, Max: l.RetryMaxDelay},
		Attempts:       l.RetryAttempts, DeadLetterLimit: l.DeadLetterLimit,
	}
	if l.Handler.batch != nil {
		s.BatchSize, s.BatchWait = l.BatchSize, l.BatchWait
	}
	return s
}

// stop asks the listener to stop. The caller holds the runtime's lock.
func (l *listening) stop() {
	if !l.stopping() {
		close(l.stopped)
	}
}

func (l *listening) stopping() bool { return isClosed(l.stopped) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
