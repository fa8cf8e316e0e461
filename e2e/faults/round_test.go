package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/e2e/faults/history"
)

const (
	mainPartitions = 8
	// aftermath is how long after a disruptive fault a consumer may still be expelled for it.
	aftermath = 20 * time.Second
)

// A plan describes a round: one group that reads its own topics while faults are injected.
type plan struct {
	binary          string
	seed            uint64
	order, protocol string
	maxUncommitted  int
	rarity          int // see testdata/handler.ts
	records         int // at least
	withJava        bool
	// The faults of each list are injected in a shuffled order, and the lists side by side.
	consumerFaults, clusterFaults []fault
}

// Only the faults that are named after them touch the last four topics, so that
// most records stay in the log to be checked.
type topics struct{ main, deadLetters, compacted, trimmed, recreated, unclean string }

func (t topics) read() []string {
	return []string{t.main, t.compacted, t.trimmed, t.recreated, t.unclean}
}

type round struct {
	*testing.T
	*world
	plan
	load
	dir, group       string
	topics           topics
	history, journal *os.File

	consumers []*consumer
	started   int

	disruptions atomic.Int32 // in progress, or in their aftermath
}

func appendTo(t *testing.T, path string) *os.File {
	t.Helper()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	must(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

// run runs a round, and returns the checker's report and the number of records written.
func (w *world) run(t *testing.T, p plan) (history.Report, int64) {
	t.Helper()
	group := cluster.Name(t)
	r := &round{T: t, world: w, plan: p, dir: t.ArtifactDir(), group: group, topics: topics{
		group + "-main", group + "-dlq", group + "-compacted", group + "-trimmed", group + "-recreated", group + "-unclean",
	}}
	r.history, r.journal = appendTo(t, filepath.Join(r.dir, "history")), appendTo(t, filepath.Join(r.dir, "journal"))
	r.createTopics()
	r.writeApp()
	r.evolve()
	for slot := range 3 {
		r.consumers = append(r.consumers, r.start(slot))
	}
	watching, stopWatching := context.WithCancel(t.Context())
	defer stopWatching()
	var watcher, producers, injectors sync.WaitGroup
	watcher.Go(func() { watchCommits(watching, w.admin, group, r.history) })
	producers.Go(func() { r.producePlain(rand.New(rand.NewPCG(p.seed, 1))) })
	producers.Go(func() { r.produceTransactions(rand.New(rand.NewPCG(p.seed, 2))) })
	r.awaitEvent("finished ")
	injectors.Go(func() { r.inject(p.consumerFaults, rand.New(rand.NewPCG(p.seed, 3))) })
	injectors.Go(func() { r.inject(p.clusterFaults, rand.New(rand.NewPCG(p.seed, 4))) })

	injectors.Wait()
	r.flatOut.Store(true)
	producers.Wait()
	awaitNoLag(t, w.admin, group, r.topics.read()...)
	for _, c := range r.consumers {
		c.stop()
	}
	stopWatching()
	watcher.Wait()

	report := check(t, r.history.Name(), r.kept(), history.Rules{
		Order: p.order, MaxUncommitted: p.maxUncommitted, Foreign: p.withJava,
		Rewritten: []string{r.topics.recreated, r.topics.unclean},
	})
	r.deleteTopics(append(r.topics.read(), r.topics.deadLetters)...)
	return report, r.written.Load()
}

func check(t *testing.T, path string, kept []history.Kept, rules history.Rules) history.Report {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	h, err := history.Read(file)
	must(t, err)
	return h.Check(kept, rules)
}

func expectNoViolation(t *testing.T, report history.Report) {
	t.Helper()
	if report.Commits == 0 {
		t.Error("no commit was seen")
	}
	for kind, found := range report.Violations {
		t.Errorf("%s, %d times: %q", kind, len(found), found[:min(len(found), 5)])
	}
}

func (r *round) createTopics() {
	r.createTopic(r.topics.main, mainPartitions, 3, nil)
	r.createTopic(r.topics.deadLetters, 2, 3, map[string]string{"message.timestamp.type": "LogAppendTime"})
	r.createTopic(r.topics.compacted, 2, 3, map[string]string{
		"cleanup.policy": "compact", "segment.ms": "3000", "min.cleanable.dirty.ratio": "0.01", "min.compaction.lag.ms": "3600000",
	})
	r.createTopic(r.topics.trimmed, 2, 3, nil)
	r.createTopic(r.topics.recreated, 2, 3, nil)
	r.createTopic(r.topics.unclean, 1, 2, map[string]string{"min.insync.replicas": "1", "unclean.leader.election.enable": "true"})
}

func (r *round) inject(faults []fault, random *rand.Rand) {
	faults = slices.Clone(faults)
	random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	for _, f := range faults {
		linger(random, 2*time.Second)
		r.log("fault: %s", f.name)
		if f.disruptive {
			r.disruptions.Add(1)
		}
		f.inject(r, random)
		if f.disruptive {
			time.AfterFunc(aftermath, func() { r.disruptions.Add(-1) })
		}
		r.log("mended: %s", f.name)
	}
}

func (r *round) disrupted() bool { return r.disruptions.Load() > 0 }

// log writes to the journal, which go test -artifacts keeps beside the history.
func (r *round) log(format string, args ...any) {
	fmt.Fprintln(r.journal, time.Now().UnixMilli(), fmt.Sprintf(format, args...))
}
