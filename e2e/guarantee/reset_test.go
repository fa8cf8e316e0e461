package guarantee_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
)

// Each run holds one record, and so leaves a note about all the later ones.
func TestAResetWithKafkasToolIsObeyed(t *testing.T) {
	const count = 300
	kafka := cluster.Shared(t)
	topic, group := kafka.Topic(t, 1), cluster.Name(t)
	client := kafka.Client(t, kgo.DefaultProduceTopic(topic))
	var keys []string
	for i := range count {
		keys = append(keys, fmt.Sprintf("%03d", i))
		client.Produce(t.Context(), kgo.KeyStringRecord(keys[i], "value"), nil)
	}
	must(t, client.Flush(t.Context()))
	service := []string{cluster.Build(t, "e2e/guarantee/testdata/service")}
	settings := []string{"BROKERS=" + kafka.Addr, "TOPIC=" + topic, "GROUP=" + group, "POISON=" + keys[poison]}

	// To before the commit, to the commit itself, and into what the note covers.
	for i, from := range []int{0, 100, poison, 200} {
		if i > 0 {
			commits, err := kadm.NewClient(client).FetchOffsets(t.Context(), group)
			if commit, _ := commits.Lookup(topic, 0); err != nil || commit.At != poison || commit.Metadata == "" {
				t.Fatalf("the commit is %+v (%v), want one at %d with a note", commit, err, poison)
			}
			cluster.Output(t, cluster.Tool(t, "consumer-groups", "--bootstrap-server", kafka.Addr, "--group", group,
				"--topic", topic, "--reset-offsets", "--to-offset", strconv.Itoa(from), "--execute"))
		}
		process, given := start(t, service, settings)
		cluster.Await(t, fmt.Sprint("the records from ", from), func() bool { return len(slices.Compact(given())) >= count-from })
		process.Stop()
		if got := slices.Compact(given()); !slices.Equal(got, keys[from:]) {
			t.Errorf("after a reset to %d, the records from %s to %s ran", from, got[0], got[len(got)-1])
		}
	}
}
