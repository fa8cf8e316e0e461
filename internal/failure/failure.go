// Package failure owns the vocabulary of failed calls: which errors use an
// attempt, which end all attempts, and which only mean "wait".
//
// It imports nothing from Hark.
package failure

import (
	"errors"
	"fmt"
	"time"
)

// Kind says what an error means for the record that caused it.
type Kind uint8

const (
	// Attempt is an ordinary failure. It uses one attempt.
	Attempt Kind = iota
	// Permanent is a handler's own verdict that no attempt can succeed.
	Permanent
	// Undecodable is permanent too, but nobody has judged the record: a wrong
	// format setting looks the same, so it counts toward the dead-letter limit.
	Undecodable
	// Unavailable means that something the call needs is away. It uses no attempt.
	Unavailable
)

type marked struct {
	error
	kind Kind
	wait time.Duration
}

func (m *marked) Unwrap() error { return m.error }

// Mark gives err a kind and, for [Unavailable], a time to wait. A nil error stays nil.
func Mark(err error, kind Kind, wait time.Duration) error {
	if err == nil {
		return nil
	}
	return &marked{error: err, kind: kind, wait: wait}
}

// Classify returns what the outermost [Mark] in err's chain said, or [Attempt].
func Classify(err error) (kind Kind, wait time.Duration) {
	if m, ok := errors.AsType[*marked](err); ok {
		return m.kind, m.wait
	}
	return Attempt, 0
}

// Stack returns the stack trace of the first error in err's chain that has a
// method Stack() string, as panics and script errors do.
func Stack(err error) string {
	if traced, ok := errors.AsType[interface {
		error
		Stack() string
	}](err); ok {
		return traced.Stack()
	}
	return ""
}

type decoding struct{ error }

func (d decoding) Unwrap() error { return d.error }

// Decoding describes a failure to decode one side ("key" or "value") of the
// record at offset. Unless err already has a kind, the record is [Undecodable].
func Decoding(side string, offset int64, err error) error {
	err = decoding{fmt.Errorf("decoding the %s at offset %d: %w", side, offset, err)}
	if kind, _ := Classify(err); kind != Attempt {
		return err
	}
	return Mark(err, Undecodable, 0)
}

// AwaitsSchema reports whether err says that a decoder found its registry unavailable.
func AwaitsSchema(err error) bool {
	_, inDecoder := errors.AsType[decoding](err)
	kind, _ := Classify(err)
	return inDecoder && kind == Unavailable
}
