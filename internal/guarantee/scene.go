package guarantee

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
)

const (
	// patience bounds a whole case. It is long because the machine may be overloaded.
	patience = 2 * time.Minute
	// never is a delay that no case waits out.
	never = time.Hour
	// contents is in every value, so that an audit can look for it in the log.
	contents = "private-contents"
)

// A scene is what one case works with: topics and a group of its own, the
// processes that it starts, and a witness to what they do.
type scene struct {
	witness
	t       *testing.T
	ctx     context.Context
	cluster Cluster
	kind    kind
	client  *kgo.Client
	admin   *kadm.Client
	reader  harktest.Client

	topic, letters, group string
	// config, properties and gate apply to the processes started afterwards.
	config     config.Config
	properties map[string]string
	gate       <-chan struct{}

	processes  []*process
	topicNames sync.Map // by id
	// owed holds the records that must be finished before a commit passes them,
	// in the order written.
	owed    []owedRecord
	skipped []place
}

type owedRecord struct {
	place
	key string
}

func newScene(t *testing.T, cluster Cluster, k kind) *scene {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	name := "g" + rand.Text()[:8]
	s := &scene{
		t: t, ctx: ctx, cluster: cluster, kind: k, reader: harktest.Connect(cluster.Addr),
		topic: name, letters: name + "-letters", group: name + "-group",
		config: config.Config{CommitInterval: 20 * time.Millisecond},
		properties: map[string]string{
			"heartbeat.interval.ms": "100",
			"metadata.max.age.ms":   "500",
			// Neither may weaken a guarantee.
			"enable.auto.commit": "true",
			"acks":               "1",
		},
	}
	s.client = s.connect(kgo.ProducerBatchMaxBytes(64 << 10))
	s.admin = kadm.NewClient(s.client)
	t.Cleanup(s.deleteTopics)
	return s
}

// connect returns a client that goes straight to the cluster.
func (s *scene) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(s.cluster.Addr), kgo.DefaultProduceTopic(s.topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.UnknownTopicRetries(-1), kgo.ProducerLinger(0),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
	}, options...)...)
	s.must(err)
	s.t.Cleanup(client.Close)
	return client
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// await waits for a condition, and fails the case if its patience ends first.
func (s *scene) await(what string, condition func() bool) {
	s.t.Helper()
	for delay := time.Millisecond; !condition(); delay = min(2*delay, 50*time.Millisecond) {
		select {
		case <-s.ctx.Done():
			s.t.Fatalf("gave up waiting for %s", what)
		case <-time.After(delay):
		}
	}
}

// awaitCalls waits for n calls that pass the filters, and returns all that do.
func (s *scene) awaitCalls(n int, filters ...func(call) bool) []call {
	s.t.Helper()
	s.await(fmt.Sprintf("%d calls", n), func() bool { return len(s.find(filters...)) >= n })
	return s.find(filters...)
}

// create creates a topic. Its settings come in pairs of name and value.
func (s *scene) create(topic string, partitions int32, settings ...string) {
	s.t.Helper()
	configs := map[string]*string{}
	for i := 0; i < len(settings); i += 2 {
		configs[settings[i]] = &settings[i+1]
	}
	created, err := s.admin.CreateTopic(s.ctx, partitions, -1, configs, topic)
	s.must(err)
	s.topicNames.Store([16]byte(created.ID), topic)
	s.awaitPartitions(topic, partitions)
}

func (s *scene) deleteTopics() {
	var topics []string
	for _, name := range s.topicNames.Range {
		topics = append(topics, fmt.Sprint(name))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), patience)
	defer cancel()
	_, _ = s.admin.DeleteTopics(ctx, topics...) // the case may have deleted some
}

// awaitPartitions waits until the brokers serve what the controller has created.
func (s *scene) awaitPartitions(topic string, partitions int32) {
	s.t.Helper()
	s.await("the topic's leaders", func() bool {
		ends, err := s.admin.ListEndOffsets(s.ctx, topic)
		return err == nil && ends.Error() == nil && len(ends[topic]) == int(partitions)
	})
}

func (s *scene) exists(topic string) bool {
	s.t.Helper()
	topics, err := s.admin.ListTopics(s.ctx, topic)
	s.must(err)
	return topics.Has(topic)
}

// keys returns n keys that cycle through so many distinct ones.
func keys(n, distinct int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = "k" + strconv.Itoa(i%distinct)
	}
	return all
}

// records makes a record for each key. The key "" stands for none.
func records(topic string, partition int32, keys ...string) []*kgo.Record {
	all := make([]*kgo.Record, len(keys))
	for i, key := range keys {
		all[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(contents)}
		if key != "" {
			all[i].Key = []byte(key)
		}
	}
	return all
}

// produce writes a record for each key to a partition of the scene's topic.
func (s *scene) produce(partition int32, keys ...string) {
	s.t.Helper()
	s.write(s.client, records(s.topic, partition, keys...)...)
}

// write produces records that the group then owes.
func (s *scene) write(client *kgo.Client, all ...*kgo.Record) {
	s.t.Helper()
	s.must(client.ProduceSync(s.ctx, all...).FirstErr())
	for _, r := range all {
		s.owed = append(s.owed, owedRecord{place{r.Topic, r.Partition, r.Offset}, string(r.Key)})
	}
}

// writeUnowed produces records that no handler should ever see.
func (s *scene) writeUnowed(client *kgo.Client, n int) {
	s.t.Helper()
	s.must(client.ProduceSync(s.ctx, records(s.topic, 0, keys(n, n)...)...).FirstErr())
}

// committed returns what the broker has stored for a partition of the scene's
// topic. At is -1 if that is nothing.
func (s *scene) committed(partition int32) kadm.Offset {
	s.t.Helper()
	commits, err := s.admin.FetchOffsets(s.ctx, s.group)
	if !errors.Is(err, kerr.GroupIDNotFound) {
		s.must(err)
	}
	if found, ok := commits.Lookup(s.topic, partition); ok {
		return found.Offset
	}
	return kadm.Offset{At: -1}
}

// setCommit commits for partition 0 as a tool would, while the group is empty.
func (s *scene) setCommit(topic string, offset int64, note string) {
	s.t.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, At: offset, LeaderEpoch: -1, Metadata: note})
	s.must(s.admin.CommitAllOffsets(s.ctx, s.group, offsets))
}

// awaitCommit waits for partition 0's commit to reach an offset, and no further.
func (s *scene) awaitCommit(offset int64) {
	s.t.Helper()
	s.await(fmt.Sprintf("a commit at %d", offset), func() bool { return s.committed(0).At >= offset })
	s.expectCommit(offset)
}

// awaitFinished waits until the group has committed the topics, or else the
// scene's topic, to the end.
func (s *scene) awaitFinished(topics ...string) {
	s.t.Helper()
	if len(topics) == 0 {
		topics = []string{s.topic}
	}
	s.must(s.reader.WaitFinished(s.ctx, s.group, topics...))
}

func (s *scene) deadLetters() []harktest.DeadLetter {
	s.t.Helper()
	if !s.exists(s.letters) {
		return nil
	}
	letters, err := s.reader.DeadLetters(s.ctx, s.letters)
	s.must(err)
	return letters
}

// withDeadLetters creates the scene's dead-letter topic and gives it to a listener.
func (s *scene) withDeadLetters(attempts int, l hark.Listener) hark.Listener {
	s.t.Helper()
	s.create(s.letters, 1)
	l.DeadLetter, l.RetryAttempts = s.letters, attempts
	return l
}
