package member

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hark/hark/internal/batch"
	"github.com/hark/hark/seek"
)

// A Window is the part of each log that a subscription wants. The zero value is all of it.
type Window struct {
	// Partitions limits a member without a group to some partitions.
	Partitions []int32
	// From replaces auto.offset.reset as the start of a partition without a commit.
	From seek.Place
	// Until ends each partition, at the latest where its log ended when it was opened.
	Until seek.Place
}

// claimAll stands in for the group, for a member that has none.
func (s *session) claimAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, t := range s.topics {
		for i := range int32(len(t.leaders)) {
			id, chosen := partitionID{name, i}, t.sub.Partitions
			if s.claims[id] == nil && (len(chosen) == 0 || slices.Contains(chosen, i)) {
				s.claims[id] = &claim{}
			}
		}
	}
}

// place returns the offset of a place in a log. timed is the first offset at the
// place's time, if it has one, or negative if there is none.
func place(p seek.Place, log bounds, timed int64) int64 {
	offset := log.stable
	switch {
	case p.Kind == seek.ByOffset:
		offset = p.N
	case p.Kind == seek.FromEnd:
		offset = log.stable - p.N
	case timed >= 0:
		offset = timed
	}
	return max(min(offset, log.stable), log.start)
}

// end returns the offset at which to stop reading a log. A time gives none but the
// log's own, as a record stamped before it can come at any offset.
func (w *Window) end(log bounds) int64 {
	if w.Until.Kind == seek.Unset {
		return math.MaxInt64
	}
	return place(w.Until, log, -1)
}

// shortened reports whether a window that starts at an offset wanted more than the log has.
func (w *Window) shortened(start int64, log bounds) bool {
	if w.From.Kind == seek.ByOffset {
		return w.From.N > 0 && w.From.N < log.start
	}
	return w.From.Kind == seek.ByTime && start == log.start && start > 0
}

// crop removes from a span what lies outside the window.
func (w *Window) crop(span *batch.Span, until int64, grouped bool) {
	// In a group, From only says where to begin: what it hid would be committed unread.
	fromOffset, fromTime := w.From.Kind == seek.ByOffset && !grouped, w.From.Kind == seek.ByTime && !grouped
	if span.To <= until && !fromTime && w.Until.Kind != seek.ByTime && (!fromOffset || span.From >= w.From.N) {
		return
	}
	span.To = min(span.To, until)
	span.Records = slices.DeleteFunc(span.Records, func(r batch.Record) bool {
		return r.Offset >= until || fromOffset && r.Offset < w.From.N ||
			fromTime && r.Timestamp < w.From.N || w.Until.Kind == seek.ByTime && r.Timestamp >= w.Until.N
	})
}

// A Standing says whether a subscription is ready to be read, and if not, why.
type Standing struct {
	// Placed says that each of its partitions has a position.
	Placed bool
	// Trouble is what it waits for. Hopeless says that waiting will not help.
	Trouble  error
	Hopeless bool
}

// Standing returns a subscription's standing. In a group, a topic that does not
// exist yet is no trouble, unless the window has an end, which it would be at already.
func (m *Member) Standing(sub *Subscription) Standing {
	m.mu.Lock()
	defer m.mu.Unlock()
	trouble := m.trouble(sub)
	missing := errors.Is(trouble, errMissing)
	switch {
	case trouble == nil && !sub.listed:
		return Standing{Trouble: errors.New("no broker has answered")}
	case trouble != nil && (!missing || m.Group == "" || sub.Until.Kind != seek.Unset):
		return Standing{Trouble: trouble, Hopeless: missing || hopeless(trouble)}
	case m.session == nil:
		return Standing{}
	}
	if err := m.checkPartitions(sub); err != nil {
		return Standing{Trouble: err, Hopeless: true}
	}
	return Standing{Placed: m.session.placed(sub)}
}

func hopeless(err error) bool {
	_, unreadable := errors.AsType[*batch.Error](err)
	refusal, refused := errors.AsType[*kerr.Error](err)
	denied := refused && slices.Contains([]*kerr.Error{
		kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.SaslAuthenticationFailed,
		kerr.UnsupportedSaslMechanism, kerr.InconsistentGroupProtocol, kerr.InvalidSessionTimeout, kerr.InvalidTopicException,
	}, refusal)
	return unreadable || denied || errors.Is(err, ErrNoPosition)
}

func (m *Member) checkPartitions(sub *Subscription) error {
	for _, name := range sub.Topics {
		for _, index := range sub.Partitions {
			if t := m.topics[name]; t != nil && (index < 0 || int(index) >= len(t.leaders)) {
				return fmt.Errorf("topic %q has no partition %d; it has 0 to %d", name, index, len(t.leaders)-1)
			}
		}
	}
	return nil
}

func (s *session) placed(sub *Subscription) bool {
	exists := slices.ContainsFunc(sub.Topics, func(name string) bool { return s.topics[name] != nil && len(s.topics[name].leaders) > 0 })
	if !exists {
		return true
	}
	if s.Group == "" && len(s.claims) == 0 || s.Group != "" && !s.assigned {
		return false
	}
	for _, c := range s.claims {
		if c.revoked || c.reading == nil || c.reading.partition == nil || !c.reading.partition.Placed() {
			return false
		}
	}
	return true
}
