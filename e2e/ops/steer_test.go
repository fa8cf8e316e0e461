package ops

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hark/hark/e2e/cluster"
)

func TestTwoProcessesShareSeriesAndAPauseSurvivesRebalances(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"classic", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, 2)
			flags := []string{"-Xgroup.protocol=" + protocol}
			if protocol == "classic" {
				flags = append(flags, "-Xheartbeat.interval.ms=200")
			}
			first := s.run(t, flags...)
			cluster.Await(t, "both partitions", func() bool { return len(first.byPartition("hark_lag")) == 2 })
			first.hark("Paused", "pause", "orders")

			second := s.run(t, append(flags, "-Xclient.id=second")...)
			cluster.Await(t, "a partition each", func() bool {
				return len(first.byPartition("hark_lag")) == 1 && len(second.byPartition("hark_lag")) == 1
			})
			for partition := range second.byPartition("hark_lag") {
				if strings.Contains(first.get("/metrics"), fmt.Sprintf(`partition="%d"`, partition)) {
					t.Errorf("the first process still has series of partition %d", partition)
				}
				first.hark(`host 127.0.0.1 has it (client "second")`, "skip", "orders", fmt.Sprintf("%s/%d@0", s.topic, partition))
			}

			second.Stop()
			s.produce(t, order(0, 0, "EUR"), order(1, 1, "EUR"))
			cluster.Await(t, "both records buffered", func() bool {
				buffered := first.byPartition("hark_buffered_bytes")
				return buffered[0] > 0 && buffered[1] > 0
			})
			first.hark(`"handled": 0`, "status", "--json")
			first.hark("Resumed", "resume", "orders")
			cluster.Await(t, "both records handled", func() bool { return strings.Contains(first.hark("", "status", "--json"), `"handled": 2`) })
		})
	}
}

func TestAProcessWithNoPartitionIsReady(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	first := s.run(t, "-Xheartbeat.interval.ms=200")
	second := s.run(t) // which waits until it is ready
	cluster.Await(t, "one owner", func() bool { return len(first.byPartition("hark_lag"))+len(second.byPartition("hark_lag")) == 1 })
	for _, p := range []*process{first, second} {
		if got := p.get("/internal/isReady"); got != "ready\n" {
			t.Errorf("%s is %s", p.address, got)
		}
	}
}

func TestAnotherProcessGoesOnFromAFilteredReplay(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	s.produce(t, order(0, 0, "NOK"), order(0, 1, "SEK"), order(0, 2, "NOK"))
	first := s.run(t)
	for offset := range 3 {
		record := fmt.Sprintf("%s/0@%d", s.topic, offset)
		cluster.Await(t, record, func() bool { return strings.Contains(first.hark("", "status"), "has held "+record) })
		first.hark("once it is in "+s.deadLetter, "skip", "orders", record)
	}
	cluster.Await(t, "the dead letters", func() bool { return first.byPartition("hark_committed_offset")[0] == 3 })
	first.hark("3 would be replayed.", "replay", "orders", "--dry-run")
	first.hark("1 replayed, 0 failed again, 2 left", "replay", "orders", "--error", "SEK")
	first.Stop()

	second := s.run(t)
	second.hark("2 replayed, 0 failed again.", "replay", "orders")
	second.hark("0 replayed", "replay", "orders")
	if printed := second.Printed(); !strings.Contains(printed, "replayed A-0 from 0\nreplayed A-2 from 2\n") || !strings.Contains(first.Printed(), "replayed A-1 from 1") {
		t.Error("the letters did not each run once")
	}
}
