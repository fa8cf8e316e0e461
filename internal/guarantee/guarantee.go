// Package guarantee is the one suite that says whether Hark keeps its promises,
// for every kind of handler and on any cluster.
//
// It sees Hark as a user does: through the public API, the log, and the wire.
// Beside its own checks, every case is audited for the rules that must always
// hold (see [scene.audit]).
//
// Only tests import it. It may import Hark's public packages, and no internal one.
package guarantee

import (
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

// parallelism is how many cases run at once. They mostly wait, so t.Parallel,
// which allows one for each core, would leave a small machine idle.
const parallelism = 32

// A Cluster is what the suite runs on. Cases make topics and groups of their own.
type Cluster struct {
	// Addr is a broker's plaintext host:port.
	Addr string
	// Compact runs the log cleaner, where it does not run by itself.
	Compact func()
	// MoveLeader gives a partition to another broker, and then calls write,
	// which produces to it. It may be nil.
	MoveLeader func(t *testing.T, topic string, partition int32, write func())
	// Foreign writes the values to partition 0 of the topic, once in each
	// codec, with another project's producer. It may be nil.
	Foreign func(t *testing.T, topic string, codecs, values []string)
}

// A check is one case, and the kinds of handler that it runs for.
type check struct {
	name  string
	kinds []kind
	run   func(*scene)
}

// Run runs the whole suite. Nothing else in the process may run meanwhile,
// because the suite measures the heap and counts goroutines.
func Run(t *testing.T, cluster Cluster) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())

	for _, c := range heapChecks {
		t.Run(c.name, func(t *testing.T) { play(t, cluster, c.kinds[0], c.run) })
	}

	checks := slices.Concat(groupChecks(), progressChecks, positionChecks, noteChecks, orderChecks, retryChecks,
		deadLetterChecks, batchChecks, stopChecks, listenerChecks, memoryChecks)
	if cluster.Foreign != nil {
		checks = append(checks, check{"records of another producer in every codec", basicKinds, foreignCodecs})
	}
	var running sync.WaitGroup
	slots := make(chan struct{}, parallelism)
	for _, c := range checks {
		for _, k := range c.kinds {
			// The detector slows the script engine past any case's patience, so CI
			// runs the scripts' cases without it.
			if underRaceDetector && k.isScript() {
				continue
			}
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				t.Run(c.name+"/"+k.name, func(t *testing.T) { play(t, cluster, k, c.run) })
			})
		}
	}
	running.Wait()
}

func play(t *testing.T, cluster Cluster, k kind, run func(*scene)) {
	s := newScene(t, cluster, k)
	run(s)
	for _, p := range s.processes {
		p.kill()
	}
	s.audit()
}
