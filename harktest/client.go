package harktest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
)

// pollInterval is how often a wait asks the broker: Kafka announces no commits.
const pollInterval = 25 * time.Millisecond

// A Client is a test's side of a cluster: it writes the input, waits, and reads
// the output. Every [Broker] is one. It holds no connection between calls.
type Client struct {
	addr string
}

// Connect returns a client for a test cluster that runs elsewhere, at a
// host:port that needs neither TLS nor a password.
func Connect(addr string) Client { return Client{addr: addr} }

// Addr returns the broker's host and port, for bootstrap.servers.
func (c Client) Addr() string { return c.addr }

// Config returns a new configuration that points at the broker and at nothing else.
func (c Client) Config() *config.Config {
	kafka, err := config.NewProperties(map[string]string{"bootstrap.servers": c.addr})
	if err != nil {
		panic(fmt.Sprintf("harktest: %v", err))
	}
	return &config.Config{Kafka: kafka}
}

// Produce writes messages as [hark.Producer.Send] does. A topic that does not
// exist is created with one partition.
func (c Client) Produce(ctx context.Context, messages ...hark.Message) error {
	topics := map[string]bool{}
	for _, m := range messages {
		topics[m.Topic] = true
	}
	if err := c.ensureTopics(ctx, slices.Collect(maps.Keys(topics))); err != nil {
		return err
	}
	runtime := hark.NewRuntime(c.Config(), hark.Options{})
	producer, err := runtime.Producer(config.Properties{})
	if err == nil {
		err = producer.Send(ctx, messages...)
	}
	return errors.Join(err, runtime.Shutdown(ctx))
}

// Run runs a listener until it has finished every record of its topics, and
// stops it. Its dead-letter topic is created if need be. The listener must name
// its Group and Topics. Give ctx a deadline: a held record never finishes, and
// the error then says why it failed.
func (c Client) Run(ctx context.Context, listener hark.Listener) error {
	if listener.Group == "" || len(listener.Topics) == 0 {
		return errors.New("harktest: Run needs a listener with Group and Topics; start any other yourself and call WaitFinished")
	}
	if listener.DeadLetter != "" {
		if err := c.ensureTopics(ctx, []string{listener.DeadLetter}); err != nil {
			return err
		}
	}
	runtime := hark.NewRuntime(c.Config(), hark.Options{})
	err := runtime.Start(listener)
	if err == nil {
		if err = c.WaitFinished(ctx, listener.Group, listener.Topics...); err != nil {
			err = errors.Join(err, firstHeld(runtime))
		}
	}
	return errors.Join(err, runtime.Shutdown(ctx))
}

// firstHeld describes a record that a runtime holds, if there is one.
func firstHeld(runtime *hark.Runtime) error {
	for _, l := range runtime.Status().Listeners {
		for _, p := range l.Partitions {
			if len(p.Held) > 0 {
				return fmt.Errorf("the record %s/%d@%d is held: %s", p.Topic, p.Partition, p.Held[0].Offset, p.Held[0].Error)
			}
		}
	}
	return nil
}

// WaitFinished waits until the group has committed every record that the topics
// hold now. If ctx ends first, the error names a partition that is behind.
func (c Client) WaitFinished(ctx context.Context, group string, topics ...string) error {
	if len(topics) == 0 {
		return errors.New("harktest: WaitFinished needs at least one topic")
	}
	admin, err := kadm.NewOptClient(c.options()...)
	if err != nil {
		return err
	}
	defer admin.Close()
	ends, err := stableEnds(ctx, admin, topics...)
	if err != nil {
		return err
	}

	behind := "its commits are not known"
	for {
		commits, err := admin.FetchOffsets(ctx, group)
		switch {
		case err == nil || errors.Is(err, kerr.GroupIDNotFound):
			if behind = firstBehind(ends, commits); behind == "" {
				return nil
			}
		case ctx.Err() == nil && !kerr.IsRetriable(err):
			return fmt.Errorf("reading the commits of group %q: %w", group, err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for group %q: %s: %w", group, behind, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

// firstBehind describes a partition whose commit is short of its end, if there is one.
func firstBehind(ends []kadm.ListedOffset, commits kadm.OffsetResponses) string {
	for _, end := range ends {
		if commit, _ := commits.Lookup(end.Topic, end.Partition); commit.At < end.Offset {
			return fmt.Sprintf("topic %q, partition %d is at offset %d of %d",
				end.Topic, end.Partition, max(commit.At, 0), end.Offset)
		}
	}
	return ""
}

// stableEnds returns the last stable offset of each partition that is not empty.
func stableEnds(ctx context.Context, admin *kadm.Client, topics ...string) ([]kadm.ListedOffset, error) {
	starts, startErr := admin.ListStartOffsets(ctx, topics...)
	ends, endErr := admin.ListCommittedOffsets(ctx, topics...)
	for _, err := range []error{startErr, endErr, starts.Error(), ends.Error()} {
		if err != nil {
			return nil, fmt.Errorf("listing the offsets of %q: %w", topics, err)
		}
	}
	var filled []kadm.ListedOffset
	ends.Each(func(end kadm.ListedOffset) {
		if start, _ := starts.Lookup(end.Topic, end.Partition); start.Offset < end.Offset {
			filled = append(filled, end)
		}
	})
	return filled, nil
}

func (c Client) ensureTopics(ctx context.Context, topics []string) error {
	admin, err := kadm.NewOptClient(c.options()...)
	if err != nil {
		return err
	}
	defer admin.Close()
	for _, topic := range topics {
		if _, err := admin.CreateTopic(ctx, 1, -1, nil, topic); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("creating topic %q: %w", topic, err)
		}
	}
	return nil
}

func (c Client) options(more ...kgo.Opt) []kgo.Opt {
	return append(more, kgo.SeedBrokers(c.addr))
}
