package faults

import (
	"math/rand/v2"
	"strings"

	"github.com/hark/hark/e2e/cluster"
)

// swap replaces every process with a Java consumer, one at a time, and then back again.
var swap = fault{name: "swap to Java and back", inject: func(r *round, _ *rand.Rand) {
	for _, start := range []func(int) *consumer{r.startJava, r.start} {
		for slot, c := range r.consumers {
			c.stop()
			r.consumers[slot] = start(slot)
			r.awaitEvent("finished " + r.consumers[slot].name + " ")
		}
	}
}}

func (r *round) startJava(int) *consumer {
	name := r.nextName("java")
	args := append([]string{name, strings.Join(r.direct, ","), r.group, r.protocol}, r.topics.read()...)
	return r.launch(name, cluster.Java(r.T, "testdata/Peer.java", nil, args...))
}
