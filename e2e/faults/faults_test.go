package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// A fault breaks something and mends it again.
type fault struct {
	name string
	// share is how many times it is in a deck. Decks are shuffled and dealt, so every fault comes up.
	share int
	// disruptive says that it may cost a consumer its place in the group.
	disruptive bool
	inject     func(*round, *rand.Rand)
}

// The two kinds are injected side by side.
var (
	consumerFaults = []fault{
		{"kill a consumer", 6, false, (*round).killConsumer},
		{"freeze a consumer", 3, true, (*round).freezeConsumer},
		{"restart all consumers in turn", 3, false, (*round).rollConsumers},
		{"scale up or down", 12, false, (*round).scale},
	}
	clusterFaults = []fault{
		{"kill a leader", 1, true, (*round).killLeader},
		{"kill the coordinator", 1, true, (*round).killCoordinator},
		{"elect an unclean leader", 1, true, (*round).electUncleanly},
		{"cut connections", 6, false, (*round).cutConnections},
		{"cut a broker off", 2, true, (*round).cutBrokerOff},
		{"delay connections", 4, false, (*round).delayConnections},
		{"registry outage", 3, false, (*round).registryOutage},
		{"dead-letter outage", 3, false, (*round).deadLetterOutage},
		{"add a partition", 2, false, (*round).addPartition},
		{"compact", 2, false, (*round).compact},
		{"delete records", 3, false, (*round).deleteRecords},
		{"recreate a topic", 2, false, (*round).recreateTopic},
		{"renew the certificate", 3, false, func(r *round, _ *rand.Rand) { r.renewCertificate(r.T) }},
	}
)

func deck(faults []fault) (deck []fault) {
	for _, f := range faults {
		deck = append(deck, slices.Repeat([]fault{f}, f.share)...)
	}
	return deck
}

// linger lets a fault last, or the system run, for up to a time.
func linger(random *rand.Rand, most time.Duration) {
	time.Sleep(most/4 + time.Duration(random.Int64N(int64(most*3/4))))
}

func (r *round) killConsumer(random *rand.Rand) {
	slot := random.IntN(len(r.consumers))
	r.consumers[slot].kill()
	r.consumers[slot] = r.start(slot)
	linger(random, sessionTimeout)
}

func (r *round) freezeConsumer(random *rand.Rand) {
	c := r.consumers[random.IntN(len(r.consumers))]
	c.signal(syscall.SIGSTOP)
	time.Sleep(sessionTimeout)
	linger(random, 4*time.Second)
	c.signal(syscall.SIGCONT)
	c.mark("expelled")
}

func (r *round) rollConsumers(random *rand.Rand) {
	for slot, c := range r.consumers {
		c.stop()
		r.consumers[slot] = r.start(slot)
		linger(random, 2*time.Second)
	}
}

func (r *round) scale(random *rand.Rand) {
	if n := len(r.consumers); n == 3 || n == 4 && random.IntN(2) == 0 {
		r.consumers = append(r.consumers, r.start(n))
	} else {
		r.consumers[n-1].stop()
		r.consumers = r.consumers[:n-1]
	}
	linger(random, 2*time.Second)
}

func (r *round) partition(topic string, index int32) (p kadm.PartitionDetail) {
	insist(r.T, "finding a leader", func(ctx context.Context) error {
		topics, err := r.admin.ListTopics(ctx, topic)
		if p = topics[topic].Partitions[index]; p.Leader <= 0 {
			return errors.Join(err, kerr.LeaderNotAvailable)
		}
		return err
	})
	return p
}

func (r *round) bounce(random *rand.Rand, broker int32) {
	r.Kill(r.T, int(broker))
	linger(random, 8*time.Second)
	r.Restart(r.T, int(broker))
	r.awaitReplicas(r.T)
}

func (r *round) killLeader(random *rand.Rand) {
	r.bounce(random, r.partition(r.topics.main, random.Int32N(mainPartitions)).Leader)
}

func (r *round) killCoordinator(random *rand.Rand) {
	var found kadm.FindCoordinatorResponse
	insist(r.T, "finding the coordinator", func(ctx context.Context) error {
		found = r.admin.FindGroupCoordinators(ctx, r.group)[r.group]
		return found.Err
	})
	r.bounce(random, found.NodeID)
}

// electUncleanly lets a leader run ahead of its only follower, and then makes that the leader.
func (r *round) electUncleanly(random *rand.Rand) {
	p := r.partition(r.topics.unclean, 0)
	follower := p.Replicas[0] + p.Replicas[1] - p.Leader
	r.Shutdown(r.T, int(follower))
	linger(random, 8*time.Second)
	r.Kill(r.T, int(p.Leader))
	r.Restart(r.T, int(follower))
	insist(r.T, "electing an unclean leader", func(ctx context.Context) error {
		if leader := r.partition(p.Topic, 0).Leader; leader == follower {
			return nil
		}
		_, err := r.admin.ElectLeaders(ctx, kadm.ElectLiveReplica, kadm.TopicsSet{p.Topic: {0: {}}})
		return errors.Join(err, kerr.LeaderNotAvailable)
	})
	r.Restart(r.T, int(p.Leader))
	r.awaitReplicas(r.T)
}

func (r *round) cutConnections(*rand.Rand) {
	for _, p := range r.brokers {
		p.cut()
	}
}

func (p *proxy) outage(random *rand.Rand, most time.Duration) {
	p.down.Store(true)
	p.cut()
	linger(random, most)
	p.down.Store(false)
}

func (r *round) cutBrokerOff(random *rand.Rand) {
	r.brokers[random.IntN(len(r.brokers))].outage(random, 10*time.Second)
}

func (r *round) delayConnections(random *rand.Rand) {
	p := r.brokers[random.IntN(len(r.brokers))]
	p.delay.Store(random.Int64N(int64(150 * time.Millisecond)))
	linger(random, 3*time.Second)
	p.delay.Store(0)
}

func (r *round) registryOutage(random *rand.Rand) {
	r.registryProxy.down.Store(true)
	r.evolve()
	r.registryProxy.outage(random, 3*time.Second)
}

func (r *round) configure(topic, name, value string) {
	insist(r.T, "setting "+name, func(ctx context.Context) error {
		results, err := r.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
		if err != nil {
			return err
		}
		return results[0].Err
	})
}

func (r *round) deadLetterOutage(random *rand.Rand) {
	r.configure(r.topics.deadLetters, "max.message.bytes", "70")
	linger(random, 6*time.Second)
	r.configure(r.topics.deadLetters, "max.message.bytes", "1000000")
}

func (r *round) addPartition(*rand.Rand) {
	insist(r.T, "adding a partition", func(ctx context.Context) error {
		results, err := r.admin.CreatePartitions(ctx, 1, r.topics.main)
		return errors.Join(err, results.Error())
	})
}

func (r *round) compact(random *rand.Rand) {
	r.configure(r.topics.compacted, "min.compaction.lag.ms", "0")
	linger(random, 3*time.Second)
	r.configure(r.topics.compacted, "min.compaction.lag.ms", "3600000")
}

// deleteRecords removes all that a topic has, read or not.
func (r *round) deleteRecords(*rand.Rand) {
	insist(r.T, "deleting records", func(ctx context.Context) error {
		ends, err := r.admin.ListEndOffsets(ctx, r.topics.trimmed)
		if err := errors.Join(err, ends.Error()); err != nil {
			return err
		}
		results, err := r.admin.DeleteRecords(ctx, ends.Offsets())
		return errors.Join(err, results.Error())
	})
}

func (r *round) recreateTopic(random *rand.Rand) {
	r.deleteTopics(r.topics.recreated)
	linger(random, time.Second)
	r.createTopic(r.topics.recreated, 1+random.Int32N(3), 3, nil)
}

func (r *round) createTopic(name string, partitions int32, replicas int16, configs map[string]string) {
	pointers := map[string]*string{}
	for key, value := range configs {
		pointers[key] = &value
	}
	insist(r.T, "creating "+name, func(ctx context.Context) error {
		if _, err := r.admin.CreateTopic(ctx, partitions, replicas, pointers, name); !errors.Is(err, kerr.TopicAlreadyExists) {
			return err
		}
		return nil
	})
}

func (r *round) deleteTopics(names ...string) {
	insist(r.T, fmt.Sprint("deleting ", names), func(ctx context.Context) error {
		results, err := r.admin.DeleteTopics(ctx, names...)
		if refusal := results.Error(); !errors.Is(refusal, kerr.UnknownTopicOrPartition) {
			return errors.Join(err, refusal)
		}
		return err
	})
}
