package member

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/internal/ledger"
	"github.com/hark/hark/status"
)

const (
	// maxRefreshTime bounds how long a new topic or partition goes unnoticed.
	maxRefreshTime = 10 * time.Second
	minRefreshTime = 100 * time.Millisecond
	// retryTime is the wait after a request has failed.
	retryTime = time.Second
	// missingTime is how often a topic or a leader that is missing is looked for.
	missingTime = 250 * time.Millisecond
)

var errMissing = errors.New("does not exist, and Hark does not create it")

// A topic is what the member knows of one log. A topic that is deleted and
// created again is another one. The member's lock guards it.
type topic struct {
	name string
	sub  *Subscription
	id   [16]byte
	// identity is id or, from a broker too old to give one, the cluster's id and the name.
	identity string
	leaders  []leader // by partition; empty while the topic is missing
	// known is how many partitions were there before the member began to read.
	// Any higher one is read from its start, whatever auto.offset.reset says.
	known int32
	// stale holds the offsets that the topic's predecessor may have left in the
	// group's commits.
	stale map[int32]ledger.Range
}

type leader struct{ broker, epoch int32 }

// refreshTopics asks the cluster about the subscribed topics, and returns when to ask again.
func (s *session) refreshTopics() time.Duration {
	s.mu.Lock()
	subscriptions := slices.Clone(s.subscriptions)
	s.mu.Unlock()
	if len(subscriptions) == 0 {
		return maxRefreshTime
	}
	response, err := metadataRequest(subscriptions).RequestWith(s.ctx, s.client)
	if err != nil {
		s.report(subject{aspect: metadata}, fmt.Errorf("asking the cluster for its topics: %w", err))
		return retryTime
	}
	s.report(subject{aspect: metadata}, nil)
	s.report(subject{aspect: connection}, nil)

	wait := min(maxRefreshTime, s.client.OptValue(kgo.MetadataMaxAge).(time.Duration))
	for _, sub := range subscriptions {
		if !s.learn(sub, response) {
			wait = min(wait, missingTime)
		}
	}
	return wait
}

// metadataRequest never creates a topic.
func metadataRequest(subscriptions []*Subscription) *kmsg.MetadataRequest {
	request := kmsg.NewPtrMetadataRequest()
	for _, sub := range subscriptions {
		if sub.Match != nil {
			return kmsg.NewPtrMetadataRequest() // all topics
		}
		for _, name := range sub.Topics {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
		}
	}
	return request
}

// learn takes a subscription's topics from a response, and reports whether all is well with them.
func (s *session) learn(sub *Subscription, response *kmsg.MetadataResponse) bool {
	well, seen := true, map[string]bool{}
	for _, answer := range response.Topics {
		name := orZero(answer.Topic)
		if !slices.Contains(sub.Topics, name) && (sub.Match == nil || answer.IsInternal || !sub.Match(name)) {
			continue
		}
		seen[name] = true
		err := s.learnTopic(sub, &answer, orZero(response.ClusterID))
		s.report(subject{aspect: metadata, topic: name}, err)
		well = well && err == nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	sub.listed = true
	for name, t := range s.topics {
		if t.sub == sub && !seen[name] {
			t.leaders = nil
		}
	}
	return well
}

func (s *session) learnTopic(sub *Subscription, answer *kmsg.MetadataResponseTopic, cluster string) error {
	name, count := *answer.Topic, int32(len(answer.Partitions))
	err := kerr.ErrorForCode(answer.ErrorCode)
	missing := errors.Is(err, kerr.UnknownTopicOrPartition)
	if err == nil {
		s.noticeRecreation(name, answer.TopicID)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if sub.leaving {
		return nil
	}
	t := s.topics[name]
	if t == nil {
		t = &topic{name: name, sub: sub, known: -1}
		s.topics[name] = t
	}
	if t.known < 0 && (missing || sub.listed && sub.Match != nil) {
		t.known = 0
	}
	switch {
	case missing:
		t.leaders = nil
		return fmt.Errorf("topic %q %w", name, errMissing)
	case err != nil:
		return fmt.Errorf("looking up topic %q: %w", name, err)
	case t.known < 0:
		t.known = count
	}
	if t.id, t.identity = answer.TopicID, string(answer.TopicID[:]); t.id == [16]byte{} {
		t.identity = cluster + "/" + name
	}
	if len(t.leaders) > 0 && len(t.leaders) < int(count) {
		// So that the group hands the new partitions out, even if its leader reads other topics.
		s.client.ForceMetadataRefresh()
		go s.client.ForceRebalance()
	}
	t.leaders = make([]leader, count)
	for _, p := range answer.Partitions {
		if p.Partition < count {
			t.leaders[p.Partition] = leader{p.Leader, p.LeaderEpoch}
		}
		if p.Leader < 0 {
			err = fmt.Errorf("partition %d of topic %q has no leader", p.Partition, name)
		}
	}
	return err
}

// noticeRecreation drops all progress on a topic whose name now stands for another log.
func (s *session) noticeRecreation(name string, id [16]byte) {
	s.mu.Lock()
	old := s.topics[name]
	same := old == nil || old.id == id || old.id == [16]byte{}
	s.mu.Unlock()
	if same {
		return
	}
	s.Logger.Warn("the topic was deleted and created again; reading the new one from its start", "topic", name)
	stale := map[int32]ledger.Range{}
	for _, r := range s.abandon(func(r *reading) bool { return r.topic == old }) {
		stale[r.index] = ledger.Range{From: r.start.Offset, To: r.partition.Progress().Offset + 1}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.topics[name] == old {
		s.topics[name] = &topic{name: name, sub: old.sub, stale: stale}
	}
}

func (m *Member) forgetTopic(name string) {
	delete(m.topics, name)
	m.troubles.forget(name)
	m.stats.update(func(stats *status.Member) { delete(stats.Consumed, name) })
}

// resubscribe tells the group which topics the member reads: those that exist, or once did.
func (s *session) resubscribe() {
	if s.Group == "" {
		s.claimAll()
		return
	}
	s.subscribing.Lock()
	defer s.subscribing.Unlock()
	var gone, added []string
	s.mu.Lock()
	for name, t := range s.subscribed {
		if s.topics[name] != t {
			gone = append(gone, name)
			delete(s.subscribed, name)
		}
	}
	for name, t := range s.topics {
		if s.subscribed[name] == nil && len(t.leaders) > 0 {
			added = append(added, name)
			s.subscribed[name] = t
		}
	}
	s.markJoined()
	s.mu.Unlock()
	if len(gone) > 0 {
		s.client.PurgeTopicsFromClient(gone...)
	}
	if len(added) > 0 {
		s.client.AddConsumeTopics(added...)
	}
}

// report notes an outcome, unless it only says that the session is over.
func (s *session) report(about subject, err error) {
	if s.ctx.Err() == nil {
		s.troubles.report(about, err)
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
