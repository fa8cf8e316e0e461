// Package platform_test runs app folders on Apache Kafka, in this process and through the hark binary.
package platform_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/platform"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var must = cluster.Must

func patient(t *testing.T) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func save(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

// startApp runs a folder with no listeners and one script, /h.ts.
func startApp(t *testing.T, brokers string, stdout io.Writer, script string) *platform.App {
	t.Helper()
	dir := t.TempDir()
	save(t, dir, "hark.conf", fmt.Sprintf("kafka.bootstrap.servers = %q", brokers))
	save(t, dir, "h.ts", script)
	folder, err := platform.Load(dir, platform.LoadOptions{})
	must(t, err)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	app := platform.New(folder, platform.Options{Logger: log, Stdout: stdout})
	t.Cleanup(func() { must(t, app.Shutdown(context.WithoutCancel(t.Context()))) })
	must(t, app.Start(t.Context()))
	return app
}

// members returns the topics that each member of a group is assigned, by member id.
func members(t *testing.T, admin *kadm.Client, group string) map[string][]string {
	t.Helper()
	groups, err := admin.DescribeGroups(t.Context(), group)
	must(t, err)
	assigned := map[string][]string{}
	for _, member := range groups[group].Members {
		var topics []string
		if assignment, ok := member.Assigned.AsConsumer(); ok {
			for _, topic := range assignment.Topics {
				topics = append(topics, topic.Topic)
			}
		}
		assigned[member.MemberID] = slices.Sorted(slices.Values(topics))
	}
	return assigned
}

func values(t *testing.T, client harktest.Client, topic string) (all []string) {
	t.Helper()
	records, err := client.Records(patient(t), topic)
	must(t, err)
	for _, r := range records {
		all = append(all, string(r.Value))
	}
	slices.Sort(all)
	return all
}

func TestStartStopAndCloseProducer(t *testing.T) {
	c, ctx := cluster.Shared(t), patient(t)
	a, b, out, group := c.Topic(t, 2), c.Topic(t, 2), c.Topic(t, 1), cluster.Name(t)
	admin, client := kadm.NewClient(c.Client(t)), harktest.Connect(c.Addr)
	app := startApp(t, c.Addr, t.Output(), `
		import { producer } from "sdk/kafka";
		export function onMessage(text: string): void {
			void producer.topic("`+out+`").send(null, JSON.parse(text).value);
		}`)
	configuration := `{"group.id": "` + group + `", "heartbeat.interval.ms": 200}`
	reordered := `{ "heartbeat.interval.ms":"200", "group.id":"` + group + `" }`
	send := func(topic, value string) error {
		return app.Send(ctx, topic, []byte(value), []byte(value), configuration)
	}
	onlyMember := func(topics ...string) (id string) {
		slices.Sort(topics)
		cluster.Await(t, fmt.Sprint("one member reads ", topics), func() bool {
			all := members(t, admin, group)
			for id = range all {
				return len(all) == 1 && slices.Equal(all[id], topics)
			}
			return false
		})
		return id
	}

	must(t, errors.Join(app.StartListening(ctx, a, "/h.ts", time.Second, configuration), app.StartListening(ctx, b, "/h", time.Second, reordered)))
	must(t, errors.Join(send(a, "a1"), send(b, "b1"), client.WaitFinished(ctx, group, a, b)))
	first := onlyMember(a, b)

	must(t, app.StopListening(ctx, a, reordered))
	if second := onlyMember(b); second != first {
		t.Errorf("stopping one topic replaced the member %s with %s", first, second)
	}
	must(t, errors.Join(app.CloseProducer(ctx, reordered), app.CloseProducer(ctx, "")))
	must(t, errors.Join(send(a, "a2"), send(b, "b2"), client.WaitFinished(ctx, group, b)))

	must(t, app.StopListening(ctx, b, configuration))
	if left := members(t, admin, group); len(left) != 0 {
		t.Errorf("members after the last stop: %v", left)
	}
	if got := values(t, client, out); !slices.Equal(got, []string{"a1", "b1", "b2"}) {
		t.Errorf("handled %q", got)
	}
}
