package config

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Consumer holds the properties that shape reading. A zero number or an empty
// string means that the property is unset.
type Consumer struct {
	Group, InstanceID string
	// ServerAssigned is true under group.protocol=consumer.
	ServerAssigned bool
	// Reset is "earliest", "latest" or "none", and never empty.
	Reset           string
	MaxPollRecords  int
	MaxPollInterval time.Duration

	// These are not in FetchOptions, because the engine caps them.
	FetchMaxBytes, PartitionMaxBytes int32
	FetchMaxWait                     time.Duration

	// KeyFormat and ValueFormat are the formats that *.deserializer names.
	KeyFormat, ValueFormat string

	// FetchOptions suit any client that reads. They include read_committed.
	FetchOptions []kgo.Opt
	// GroupOptions suit a group member. They do not name the group.
	GroupOptions []kgo.Opt
}

// Consumer returns what a reader needs beside [Properties.ClientOptions].
func (p Properties) Consumer() Consumer {
	c := Consumer{
		Group:          p.Get("group.id"),
		InstanceID:     p.Get("group.instance.id"),
		ServerAssigned: p.Get("group.protocol") == "consumer",
		Reset:          cmp.Or(p.Get("auto.offset.reset"), "earliest"),
		KeyFormat:      p.Get("key.deserializer"),
		ValueFormat:    p.Get("value.deserializer"),
		FetchOptions:   p.fetchOptions(),
		GroupOptions:   p.groupOptions(),
	}
	c.MaxPollRecords, _ = p.number("max.poll.records")
	c.MaxPollInterval, _ = p.millis("max.poll.interval.ms")
	if n, ok := p.number("fetch.max.bytes"); ok {
		c.FetchMaxBytes = max(narrow(n), 1)
	}
	if n, ok := p.number("max.partition.fetch.bytes"); ok {
		c.PartitionMaxBytes = max(narrow(n), 1)
	}
	if d, ok := p.millis("fetch.max.wait.ms"); ok {
		c.FetchMaxWait = max(d, 10*time.Millisecond)
	}
	return c
}

func (p Properties) fetchOptions() []kgo.Opt {
	opts := []kgo.Opt{kgo.FetchIsolationLevel(kgo.ReadCommitted())}
	if n, ok := p.number("fetch.min.bytes"); ok {
		opts = append(opts, kgo.FetchMinBytes(narrow(n)))
	}
	if rack := p.Get("client.rack"); rack != "" {
		opts = append(opts, kgo.Rack(rack))
	}
	if p.Get("check.crcs") == "false" {
		opts = append(opts, kgo.DisableFetchCRCValidation())
	}
	return opts
}

var balancers = map[string]func() kgo.GroupBalancer{
	"cooperative-sticky": kgo.CooperativeStickyBalancer,
	"sticky":             kgo.StickyBalancer,
	"range":              kgo.RangeBalancer,
	"roundrobin":         kgo.RoundRobinBalancer,
	// The client asks the broker for "uniform" when its balancer is sticky.
	"uniform": kgo.CooperativeStickyBalancer,
}

func (p Properties) groupOptions() []kgo.Opt {
	var opts []kgo.Opt
	strategy := p.Get("partition.assignment.strategy")
	if p.Get("group.protocol") == "consumer" {
		opts = append(opts, kgo.ServerSideBalancer())
		strategy = p.Get("group.remote.assignor")
	}
	var chosen []kgo.GroupBalancer
	for _, name := range split(cmp.Or(strategy, "cooperative-sticky")) {
		chosen = append(chosen, balancers[name]())
	}
	opts = append(opts, kgo.Balancers(chosen...))

	if id := p.Get("group.instance.id"); id != "" {
		opts = append(opts, kgo.InstanceID(id))
	}
	if d, ok := p.millis("session.timeout.ms"); ok {
		opts = append(opts, kgo.SessionTimeout(d), kgo.HeartbeatInterval(min(d/3, 3*time.Second)))
	}
	if d, ok := p.millis("heartbeat.interval.ms"); ok {
		opts = append(opts, kgo.HeartbeatInterval(d))
	}
	return opts
}
