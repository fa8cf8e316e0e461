package guarantee_test

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
)

const (
	others = 20_000
	poison = 137 // the offset of the record that always fails
)

// Both programs print the key of each record that they are given, and fail on the
// key in POISON.
func TestKillRepeatsOnlyTheHeldRecord(t *testing.T) {
	t.Run("Go", func(t *testing.T) {
		killAndRestart(t, cluster.Build(t, "e2e/guarantee/testdata/service"))
	})
	t.Run("script", func(t *testing.T) {
		killAndRestart(t, cluster.Hark(t), "run", "testdata/app", "--http", "off")
	})
}

func killAndRestart(t *testing.T, command ...string) {
	kafka := cluster.Shared(t)
	topic, group := kafka.Topic(t, 2), cluster.Name(t)
	client := kafka.Client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	committed := func(partition int32) int64 {
		commits, _ := kadm.NewClient(client).FetchOffsets(t.Context(), group) // the group may not exist yet
		commit, _ := commits.Lookup(topic, partition)
		return commit.At
	}
	records := make([]*kgo.Record, others+1)
	for i := range records {
		records[i] = kgo.KeyStringRecord(strconv.Itoa(i), "value")
	}
	must(t, client.ProduceSync(t.Context(), records...).FirstErr())
	// As a static member, the restart takes the killed one's place with no wait.
	settings := []string{"BROKERS=" + kafka.Addr, "TOPIC=" + topic, "GROUP=" + group, "INSTANCE=only"}

	first, given := start(t, command, append(settings, "POISON="+strconv.Itoa(poison)))
	cluster.Await(t, "every record to be given", func() bool { return len(slices.Compact(given())) == len(records) })
	// Commits are made in order, so once later records are committed, so is the
	// note about these. The second covers calls that had printed but not returned.
	for fence := range int64(2) {
		must(t, client.ProduceSync(t.Context(), &kgo.Record{Partition: 1, Key: []byte("fence")}).FirstErr())
		cluster.Await(t, "a later commit", func() bool { return committed(1) > fence })
	}
	must(t, first.Process.Kill())
	_ = first.Wait() // it reports the signal
	if at := committed(0); at != poison {
		t.Fatalf("the commit is %d, want %d", at, poison)
	}

	second, given := start(t, command, settings)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	must(t, harktest.Connect(kafka.Addr).WaitFinished(ctx, group, topic))
	second.Stop()
	if keys := given(); !slices.Equal(keys, []string{strconv.Itoa(poison)}) {
		t.Errorf("the restart ran %d records, from %v, want only %d", len(keys), keys[:min(len(keys), 10)], poison)
	}
}

// start runs a command, and returns a way to read the keys that it has printed, sorted.
func start(t *testing.T, command, settings []string) (*cluster.Process, func() []string) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stderr = slices.Concat(os.Environ(), settings), t.Output()
	p := cluster.Launch(t, cmd)
	return p, func() []string { return slices.Sorted(strings.FieldsSeq(p.Printed())) }
}
