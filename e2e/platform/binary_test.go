package platform_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hark/hark"
	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
)

func startHark(t *testing.T, env []string, args ...string) *cluster.Process {
	t.Helper()
	cmd := exec.CommandContext(patient(t), cluster.Hark(t), args...)
	cmd.Env = append(os.Environ(), env...)
	return cluster.Launch(t, cmd)
}

func TestHangUpReloadsWithNoRebalanceLossOrRepeat(t *testing.T) {
	const rounds, perRound = 4, 200
	c, ctx, dir := cluster.Shared(t), patient(t), t.TempDir()
	topic, group := c.Topic(t, 3), cluster.Name(t)
	admin, client := kadm.NewClient(c.Client(t)), harktest.Connect(c.Addr)
	version := func(n int) {
		save(t, dir, "h.ts", fmt.Sprintf(`export async function onRecord(r: {value: string}): Promise<void> {
			await new Promise((done) => setTimeout(done, 3));
			console.log("version", %d, "record", r.value);
		}`, n))
	}
	save(t, dir, "hark.conf", fmt.Sprintf("listeners.a { topic = %q, group = %q, handler = h }", topic, group))
	version(0)
	p := startHark(t, nil, "run", dir, "--http", "off", "-b", c.Addr)

	var before map[string][]string
	for round := range rounds {
		messages := make([]hark.Message, perRound)
		for i := range messages {
			value := []byte(strconv.Itoa(round*perRound + i))
			messages[i] = hark.Message{Topic: topic, Key: value, Value: value}
		}
		must(t, client.Produce(ctx, messages...))
		p.Await(fmt.Sprintf("version %d record", round), 1)
		if round == 0 {
			before = members(t, admin, group)
		}
		version(round + 1)
		must(t, p.Process.Signal(syscall.SIGHUP))
		p.Await(`"reloaded"`, round+1)
	}
	must(t, client.WaitFinished(ctx, group, topic))
	if after := members(t, admin, group); len(before) != 1 || !maps.EqualFunc(before, after, slices.Equal) {
		t.Errorf("members went from %v to %v", before, after)
	}
	p.Stop()
	output := p.Printed()
	for i := range rounds * perRound {
		if n := strings.Count(output, fmt.Sprintf(" record %d\n", i)); n != 1 {
			t.Errorf("record %d ran %d times", i, n)
		}
	}
}

// TestCheckoutExample needs zod, which .ci/install provides.
func TestCheckoutExample(t *testing.T) {
	service := cluster.Launch(t, exec.Command(cluster.Build(t, "examples/checkout/payments"), "-addr", "127.0.0.1:0"))
	service.Await("\n", 1)
	env, dir := []string{"PAYMENTS_URL=" + strings.TrimSpace(service.Printed())}, cluster.Path("examples", "checkout")

	test := startHark(t, env, "test", dir)
	must(t, test.Wait())
	if want := `sent to payments: key customer-23, value {"checkout":"c-2","status":"declined"}`; !strings.Contains(test.Printed(), want) {
		t.Errorf("hark test did not show %s", want)
	}

	// The example's topics have fixed names, so it gets a broker of its own.
	broker, ctx := harktest.NewBroker(t), patient(t)
	must(t, errors.Join(broker.CreateTopic("payments", 1), broker.CreateTopic("checkouts-dlq", 1), broker.Produce(ctx,
		hark.Message{Topic: "checkouts", Value: []byte(`{"id": "bad", "cents": -1, "currency": "EUR"}`)},
		hark.Message{Topic: "checkouts", Value: []byte(`{"id": "good", "cents": 1, "currency": "EUR"}`)})))
	p := startHark(t, append(env, "BROKERS="+broker.Addr()), "run", dir, "--http", "off")
	must(t, broker.WaitFinished(ctx, "checkout", "checkouts"))
	p.Stop()
	letters, err := broker.DeadLetters(ctx, "checkouts-dlq")
	must(t, err)
	if len(letters) != 1 || letters[0].Attempts != 1 || !strings.Contains(letters[0].Error, "see cents") {
		t.Errorf("dead letters: %+v", letters)
	}
	if got := values(t, broker.Client, "payments"); !slices.Equal(got, []string{`{"checkout":"good","status":"paid"}`}) {
		t.Errorf("payments: %q", got)
	}
}
