package faults

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/e2e/faults/history"
)

var (
	whole = flag.Bool("whole", false, "run the whole campaign, and not a short slice of it")
	seed  = flag.Uint64("seed", 1, "the seed of the faults and the records")
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestCampaign(t *testing.T) {
	w := newWorld(t)
	var faults, records int64
	for _, p := range plans(cluster.Hark(t)) {
		t.Run(p.order+"-"+p.protocol, func(t *testing.T) {
			report, written := w.run(t, p)
			expectNoViolation(t, report)
			n := len(p.consumerFaults) + len(p.clusterFaults)
			t.Logf("%d faults over %d records: %d kept by the log, %d calls, %d repeats, %d commits seen",
				n, written, report.Kept, report.Calls, report.Repeats, report.Commits)
			faults, records = faults+int64(n), records+written
		})
	}
	t.Logf("in all, %d faults over %d records", faults, records)
	if *whole {
		if faults < 500 || records < 10_000_000 {
			t.Error("the whole campaign is 500 faults over 10 million records")
		}
		for _, bite := range bites {
			if _, seen := w.bitten.Load(bite); !seen {
				t.Errorf("the faults are too mild: no process has logged %q", bite)
			}
		}
	}

	// In the rounds above, a fault that excuses repeats is seldom far away.
	for _, protocol := range protocols() {
		t.Run("clean stops and rebalances repeat nothing, "+protocol, func(t *testing.T) {
			report, _ := w.run(t, plan{
				binary: cluster.Hark(t), seed: *seed, order: "key", protocol: protocol, rarity: 200,
				consumerFaults: slices.Repeat(pick(consumerFaults, "restart all consumers in turn", "scale up or down"), 2),
				clusterFaults:  pick(clusterFaults, "cut connections", "registry outage", "add a partition"),
			})
			if expectNoViolation(t, report); report.Repeats > 0 {
				t.Errorf("%d repeats", report.Repeats)
			}
		})
	}

	for _, protocol := range slices.DeleteFunc(protocols(), func(p string) bool { return p == "static" }) {
		t.Run("a swap with Java, "+protocol, func(t *testing.T) {
			report, _ := w.run(t, plan{
				binary: cluster.Hark(t), seed: *seed, order: "key", protocol: protocol, rarity: 200,
				consumerFaults: []fault{swap}, withJava: true,
			})
			expectNoViolation(t, report)
		})
	}

	for name, bug := range plantedBugs {
		t.Run("the checker catches "+name, func(t *testing.T) {
			report, _ := w.run(t, plan{
				binary: bug.build(t), seed: *seed, order: "key", protocol: "classic", rarity: 100, records: 10_000,
				clusterFaults: slices.Repeat(pick(clusterFaults, "dead-letter outage"), 2),
			})
			if !slices.ContainsFunc(bug.shows, func(kind string) bool { return len(report.Violations[kind]) > 0 }) {
				t.Errorf("it found none of %q, but only %v", bug.shows, report.Violations)
			}
		})
	}
}

func protocols() []string {
	if *whole {
		return []string{"classic", "static", "consumer"}
	}
	return []string{"classic"}
}

func plans(binary string) (plans []plan) {
	if !*whole {
		slow := func(f fault) bool { return f.name == "kill a leader" || f.name == "elect an unclean leader" }
		return []plan{{
			binary: binary, seed: *seed, order: "key", protocol: "classic", maxUncommitted: 2000, rarity: 2000,
			records: 200_000, consumerFaults: consumerFaults, clusterFaults: slices.DeleteFunc(slices.Clone(clusterFaults), slow),
		}}
	}
	for i, order := range []string{"partition", "key", "none"} {
		for j, protocol := range protocols() {
			plans = append(plans, plan{
				binary: binary, seed: *seed*100 + uint64(len(plans)), order: order, protocol: protocol,
				maxUncommitted: (i + j) % 2 * 2000, rarity: 2000, records: 1_120_000,
				consumerFaults: deck(consumerFaults), clusterFaults: deck(clusterFaults),
			})
		}
	}
	return plans
}

func pick(faults []fault, names ...string) []fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !slices.Contains(names, f.name) })
}

// A bug replaces one piece of the engine's source.
type bug struct {
	file, right, wrong string
	shows              []string // as one of these violations
}

var plantedBugs = map[string]bug{
	"a commit at fetch": {
		"internal/feed/intake.go",
		"p.next = span.To", "p.next = span.To; p.ledger.Finish(ledger.Range{From: span.From, To: span.To})",
		[]string{history.EarlyCommit},
	},
	"a note that skips one record too many": {
		"internal/ledger/note.go",
		"for _, r := range n.Finished {", "for _, r := range n.Finished[:min(len(n.Finished), 1)] { r.To++",
		[]string{history.EarlyNote},
	},
	"a dead letter that is not awaited": {
		"internal/feed/deadletter.go",
		"err := f.DeadLetter(p.ctx, letter)", "var err error; go f.DeadLetter(p.ctx, letter)",
		[]string{history.Lost, history.EarlyCommit},
	},
}

// build returns a hark binary with the bug, and leaves the source as it is.
func (b bug) build(t *testing.T) string {
	t.Helper()
	source, err := os.ReadFile(cluster.Path(b.file))
	must(t, err)
	if strings.Count(string(source), b.right) != 1 {
		t.Fatalf("%s no longer has one %q to replace", b.file, b.right)
	}
	dir := t.TempDir()
	broken, overlay, binary := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "hark")
	replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{cluster.Path(b.file): broken}})
	must(t, err)
	must(t, os.WriteFile(broken, []byte(strings.Replace(string(source), b.right, b.wrong, 1)), 0o600))
	must(t, os.WriteFile(overlay, replacements, 0o600))
	cluster.Output(t, exec.CommandContext(t.Context(), "go", "build", "-C", cluster.Path(), "-overlay", overlay, "-o", binary, "./cmd/hark"))
	return binary
}
