package hark

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hark/hark/config"
)

// The defaults of a [Listener].
const (
	defaultConcurrency     = 64
	defaultTimeout         = 5 * time.Minute
	defaultRetryDelay      = time.Second
	defaultRetryMaxDelay   = time.Minute
	defaultRetryAttempts   = 5
	defaultDeadLetterLimit = 50
	defaultBatchSize       = 500
	defaultBatchWait       = 10 * time.Millisecond
)

// forever stands for any longer time, such as math.MaxInt64, which would overflow when added to.
const forever = 100 * 365 * 24 * time.Hour

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// resolve returns the listener with its defaults, and with Kafka holding all its
// properties. It reports a listener that cannot work.
func (l Listener) resolve(shared config.Properties) (Listener, error) {
	l.Kafka = shared.With(l.Kafka)
	consumer := l.Kafka.Consumer()
	l.Group = cmp.Or(l.Group, consumer.Group)
	l.Name = cmp.Or(l.Name, l.Group+"/"+l.Pattern+strings.Join(l.Topics, ","))
	if err := cmp.Or(l.checkTopics(), l.checkSettings()); err != nil {
		return l, fmt.Errorf("listener %q: %w", l.Name, err)
	}
	l.Topics = slices.Compact(slices.Sorted(slices.Values(l.Topics)))
	l.Disabled = l.Disabled || !l.Kafka.Enabled()
	l.Concurrency = cmp.Or(l.Concurrency, defaultConcurrency)
	l.Timeout = min(cmp.Or(l.Timeout, consumer.MaxPollInterval, defaultTimeout), forever)
	l.RetryDelay = cmp.Or(l.RetryDelay, min(defaultRetryDelay, cmp.Or(l.RetryMaxDelay, defaultRetryDelay)))
	l.RetryMaxDelay = cmp.Or(l.RetryMaxDelay, max(defaultRetryMaxDelay, l.RetryDelay))
	l.RetryAttempts = cmp.Or(l.RetryAttempts, defaultRetryAttempts)
	l.DeadLetterLimit = cmp.Or(l.DeadLetterLimit, defaultDeadLetterLimit)
	l.BatchSize = min(cmp.Or(l.BatchSize, defaultBatchSize), cmp.Or(consumer.MaxPollRecords, math.MaxInt))
	l.BatchWait = cmp.Or(l.BatchWait, defaultBatchWait)
	return l, nil
}

func (l *Listener) checkTopics() error {
	if (len(l.Topics) == 0) == (l.Pattern == "") {
		return errors.New("give it either topics or a pattern")
	}
	if _, err := regexp.Compile(l.Pattern); err != nil {
		return fmt.Errorf("its pattern is not a regular expression: %w", err)
	}
	names := l.Topics
	if l.DeadLetter != "" {
		names = append(slices.Clip(names), l.DeadLetter)
	}
	if l.DeadLetter != "" && slices.Contains(l.Topics, l.DeadLetter) {
		return fmt.Errorf("it reads its own dead-letter topic %q, so failures would go round for ever; use another topic", l.DeadLetter)
	}
	return checkTopicNames(names)
}

func checkTopicNames(names []string) error {
	for _, name := range names {
		if len(name) > 249 || !topicName.MatchString(name) {
			return fmt.Errorf("%q is not a topic name, which has 1 to 249 letters, digits, dots, dashes and underscores", name)
		}
	}
	return nil
}

func (l *Listener) checkSettings() error {
	switch {
	case l.Group == "":
		return errors.New("it has no group; set Group, or the property group.id")
	case l.Handler.one == nil && l.Handler.batch == nil:
		return errors.New("it has no handler; make one with hark.Handle or hark.Decode")
	case l.Order > Unordered:
		return errors.New("its order is none of ByPartition, ByKey and Unordered")
	case l.RetryAttempts != 0 && l.DeadLetter == "":
		return errors.New("it limits retry attempts but has no dead-letter topic to put a record in afterwards; set one, or remove the limit")
	case l.RetryMaxDelay > 0 && l.RetryDelay > l.RetryMaxDelay:
		return fmt.Errorf("its retry delay of %v is above its longest, %v", l.RetryDelay, l.RetryMaxDelay)
	case math.IsNaN(l.Rate) || l.Rate < 0:
		return errors.New("its rate must be a positive number")
	case min(l.Concurrency, l.RetryAttempts, l.BatchSize) < 0:
		return errors.New("its concurrency, retry attempts and batch size must be positive")
	case min(l.Timeout, l.RetryDelay, l.RetryMaxDelay, l.BatchWait) < 0:
		return errors.New("its timeout, retry delays and batch wait must be positive")
	}
	return nil
}
