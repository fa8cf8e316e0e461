package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/hark/hark/e2e/cluster"
)

// swap replaces every process with a Java consumer, one at a time, and then back again.
var swap = fault{name: "swap to Java and back", inject: func(r *round, _ *rand.Rand) {
	for _, start := range []func(int) *consumer{r.startJava, r.start} {
		for slot, c := range r.consumers {
			c.stop()
			r.consumers[slot] = start(slot)
			r.consumers[slot].awaitWork()
		}
	}
}}

func (r *round) startJava(int) *consumer {
	name := r.nextName("java")
	args := append([]string{name, strings.Join(r.direct, ","), r.group, r.protocol}, r.topics.read()...)
	return r.launch(name, cluster.Java(r.T, "testdata/Peer.java", nil, args...))
}

// awaitWork waits until the process has finished a record, and so is a member of the group.
func (c *consumer) awaitWork() {
	cluster.Await(c.T, c.name+" to finish a record", func() bool {
		events, err := os.ReadFile(c.history.Name())
		must(c.T, err)
		return strings.Contains(string(events), fmt.Sprint("finished ", c.name, " "))
	})
}
