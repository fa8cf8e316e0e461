package harktest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/hark/hark/harktest"
)

func TestBrokerRefusesOversizedCommitMetadata(t *testing.T) {
	for name, versions := range map[string]*kversion.Versions{"by name": kversion.V3_0_0(), "by id": kversion.Tip()} {
		t.Run(name, func(t *testing.T) {
			broker := harktest.NewBroker(t)
			must(t, broker.CreateTopic("orders", 2))
			client, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr()), kgo.MaxVersions(versions))
			must(t, err)
			defer client.Close()

			var offsets kadm.Offsets
			offsets.Add(kadm.Offset{Topic: "orders", Partition: 0, At: 1, Metadata: strings.Repeat("x", 4096)})
			offsets.Add(kadm.Offset{Topic: "orders", Partition: 1, At: 1, Metadata: strings.Repeat("x", 4097)})
			answers, err := kadm.NewClient(client).CommitOffsets(t.Context(), "billing", offsets)
			must(t, err)

			must(t, answers["orders"][0].Err)
			if err := answers["orders"][1].Err; !errors.Is(err, kerr.OffsetMetadataTooLarge) {
				t.Errorf("4,097 bytes of metadata: got %v, want OFFSET_METADATA_TOO_LARGE", err)
			}
			if stored := broker.Cluster().GroupInfo("billing").Commits["orders"]; len(stored) != 1 || stored[0].Offset != 1 {
				t.Errorf("stored %d commits, want only partition 0's", len(stored))
			}
			broker.Close() // the test's cleanup closes it again
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
