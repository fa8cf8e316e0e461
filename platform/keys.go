package platform

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agext/levenshtein"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/hocon"
)

// A setter stores one listener key. It takes text, so that hark.conf and the
// hark.* keys of a JSON configuration mean the same.
type setter func(l *ListenerConfig, text string) error

var listenerKeys = map[string]setter{
	"topic":             key(parseTopics, func(l *ListenerConfig) *[]string { return &l.Topics }),
	"topics":            key(parseTopics, func(l *ListenerConfig) *[]string { return &l.Topics }),
	"pattern":           key(parsePattern, func(l *ListenerConfig) *string { return &l.Pattern }),
	"group":             key(parseText, func(l *ListenerConfig) *string { return &l.Group }),
	"handler":           key(parseText, func(l *ListenerConfig) *string { return &l.Target }),
	"enabled":           key(parseDisabled, func(l *ListenerConfig) *bool { return &l.Disabled }),
	"key":               key(parseFormat, func(l *ListenerConfig) *string { return &l.Key }),
	"value":             key(parseFormat, func(l *ListenerConfig) *string { return &l.Value }),
	"reader-schema":     key(parseText, func(l *ListenerConfig) *string { return &l.ReaderSchema }),
	"order":             key(parseOrder, func(l *ListenerConfig) *hark.Order { return &l.Order }),
	"concurrency":       key(parseCount, func(l *ListenerConfig) *int { return &l.Concurrency }),
	"retry.delay":       key(parseDuration, func(l *ListenerConfig) *time.Duration { return &l.RetryDelay }),
	"retry.max-delay":   key(parseDuration, func(l *ListenerConfig) *time.Duration { return &l.RetryMaxDelay }),
	"retry.attempts":    key(parseCount, func(l *ListenerConfig) *int { return &l.RetryAttempts }),
	"dead-letter":       key(parseText, func(l *ListenerConfig) *string { return &l.DeadLetter }),
	"dead-letter-limit": key(parseLimit, func(l *ListenerConfig) *int { return &l.DeadLetterLimit }),
	"timeout":           key(parseDuration, func(l *ListenerConfig) *time.Duration { return &l.Timeout }),
	"batch.size":        key(parseCount, func(l *ListenerConfig) *int { return &l.BatchSize }),
	"batch.wait":        key(parseWait, func(l *ListenerConfig) *time.Duration { return &l.BatchWait }),
	"rate":              key(parseRate, func(l *ListenerConfig) *float64 { return &l.Rate }),
}

// headerPrefix starts the keys that name an HTTP handler's request headers.
const headerPrefix = "headers."

func key[T any](parse func(string) (T, error), field func(*ListenerConfig) *T) setter {
	return func(l *ListenerConfig, text string) (err error) {
		*field(l), err = parse(text)
		return err
	}
}

// set stores listener keys.
func (l *ListenerConfig) set(entries []config.Entry) error {
	var faults []error
	for _, e := range entries {
		var err error
		if name, ok := strings.CutPrefix(e.Name, headerPrefix); ok {
			err = l.setHeader(name, strings.TrimSpace(e.Value))
		} else if store, ok := listenerKeys[e.Name]; ok {
			err = store(l, strings.TrimSpace(e.Value))
		} else {
			err = unknownListenerKey(e.Name)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %s: %w", e.Origin, e.Name, err))
		}
		l.Entries = append(l.Entries, masked(e))
	}
	return errors.Join(faults...)
}

func unknownListenerKey(name string) error {
	if name == "kafka" || name == "headers" {
		return errors.New("expected an object in { }")
	}
	candidates := append(slices.Sorted(maps.Keys(listenerKeys)), "kafka", "headers")
	if block, _, _ := strings.Cut(name, "."); block != "retry" && block != "batch" {
		name = block
	}
	return unknownKey(name, candidates)
}

func unknownKey(name string, valid []string) error {
	distance := func(candidate string) int { return levenshtein.Distance(strings.ToLower(name), candidate, nil) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(len(name), len(nearest))/2 {
		return fmt.Errorf("unknown key; did you mean %s?", nearest)
	}
	return fmt.Errorf("unknown key; the nearest is %s, of %s", nearest, strings.Join(valid, ", "))
}

var (
	headerName  = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	headerValue = regexp.MustCompile(`^[^\x00-\x08\x0a-\x1f\x7f]*$`)
)

func (l *ListenerConfig) setHeader(name, value string) error {
	if !headerName.MatchString(name) || !headerValue.MatchString(value) {
		return errors.New("not a valid HTTP header; its name has no spaces, and its value no line breaks")
	}
	if l.Headers == nil {
		l.Headers = http.Header{}
	}
	l.Headers.Set(name, value)
	return nil
}

func masked(e config.Entry) config.Entry {
	if strings.HasPrefix(e.Name, headerPrefix) {
		e.Value = "********"
	} else if e.Name == "handler" && isURL(e.Value) {
		e.Value = origin(e.Value) + "/********"
	}
	return e
}

// splitEntries divides entries by a prefix, which it takes off.
func splitEntries(entries []config.Entry, prefix string) (with, without []config.Entry) {
	for _, e := range entries {
		var ok bool
		if e.Name, ok = strings.CutPrefix(e.Name, prefix); ok {
			with = append(with, e)
		} else {
			without = append(without, e)
		}
	}
	return with, without
}

func parseText(text string) (string, error) {
	if text == "" {
		return "", errors.New("is empty; give a value, or remove the key")
	}
	return text, nil
}

func parseTopics(text string) ([]string, error) {
	topics := strings.Split(text, ",")
	for i := range topics {
		if topics[i] = strings.TrimSpace(topics[i]); topics[i] == "" {
			return nil, errors.New("a topic's name is empty")
		}
	}
	return topics, nil
}

func parsePattern(text string) (string, error) {
	if _, err := regexp.Compile(text); err != nil {
		return "", err
	}
	return parseText(text)
}

func parseDisabled(text string) (bool, error) {
	enabled, err := hocon.ParseBool(text)
	return !enabled, err
}

func parseFormat(text string) (string, error) {
	name := strings.ToLower(text)
	_, err := format.Named(name, func() (format.Format, error) { return nil, nil })
	return name, err
}

func parseOrder(text string) (hark.Order, error) {
	switch strings.ToLower(text) {
	case "partition":
		return hark.ByPartition, nil
	case "key":
		return hark.ByKey, nil
	case "none":
		return hark.Unordered, nil
	}
	return 0, errors.New("expected partition, key or none")
}

// The parsers below refuse zero, which in a hark.Listener would silently mean the default.

func parseCount(text string) (int, error) {
	if n, err := strconv.ParseInt(text, 10, 32); err == nil && n > 0 {
		return int(n), nil
	}
	return 0, errors.New("expected a whole number from 1 up")
}

func parseLimit(text string) (int, error) {
	if on, err := hocon.ParseBool(text); err == nil && !on {
		return -1, nil
	}
	n, err := parseCount(text)
	if err != nil {
		return 0, fmt.Errorf("%w, or off", err)
	}
	return n, nil
}

func parseRate(text string) (float64, error) {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 && !math.IsInf(n, 0) {
		return n, nil
	}
	return 0, errors.New("expected a number of records a second, above zero; remove the key for no limit")
}

func parseDuration(text string) (time.Duration, error) {
	d, err := hocon.ParseDuration(text)
	if err == nil && d <= 0 {
		return 0, errors.New("must be above zero; remove the key for the default")
	}
	return d, err
}

// parseWait takes zero to mean the shortest wait.
func parseWait(text string) (time.Duration, error) {
	if d, err := hocon.ParseDuration(text); err == nil && d == 0 {
		return time.Nanosecond, nil
	}
	return parseDuration(text)
}
