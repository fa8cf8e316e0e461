package cluster

import (
	"context"
	"crypto/rand"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// patience is generous because a loaded machine must not fail a test.
const patience = 2 * time.Minute

var notInNames = regexp.MustCompile(`[^A-Za-z0-9]+`)

// Name returns a new name for a topic or group, which says what test made it.
func Name(t testing.TB) string {
	t.Helper()
	name := notInNames.ReplaceAllString(t.Name(), "-")
	return name[:min(len(name), 100)] + "-" + rand.Text()[:8]
}

// Client returns a client that is closed when the test ends.
func (c *Cluster) Client(t testing.TB, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(c.clientOptions(opts...)...)
	Must(t, err)
	t.Cleanup(client.Close)
	return client
}

func (c *Cluster) clientOptions(more ...kgo.Opt) []kgo.Opt {
	return append([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(c.Addr, ",")...),
		kgo.MetadataMinAge(50 * time.Millisecond),
	}, more...)
}

// Topic creates a topic with a new name and waits until its leaders answer. Each
// config is "key=value". The topic is deleted when the test ends.
func (c *Cluster) Topic(t testing.TB, partitions int32, configs ...string) string {
	t.Helper()
	settings := map[string]*string{}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		settings[key] = &value
	}
	topic, admin := Name(t), kadm.NewClient(c.Client(t))
	_, err := admin.CreateTopic(t.Context(), partitions, -1, settings, topic)
	Must(t, err)
	if c.dir == "" {
		t.Cleanup(func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
			defer cancel()
			_, _ = admin.DeleteTopic(ctx, topic) // The test may have deleted it.
		})
	}
	Await(t, "leaders for "+topic, func() bool {
		ends, err := admin.ListEndOffsets(t.Context(), topic)
		return err == nil && ends.Error() == nil && len(ends[topic]) == int(partitions)
	})
	return topic
}

// Await waits until a condition holds, and fails the test if it never does.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}
