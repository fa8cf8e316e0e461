package history

import (
	"cmp"
	"fmt"
	"slices"
)

// How far, in milliseconds, a call can be from the moment at which its process was
// noted as expelled, and still have been made without the partition.
const expulsionSlack = 15_000

// Kept is a committed record that the log had at the end of the round.
type Kept struct {
	Record
	Key string
	// DeadLettered is when the dead-letter topic first got it, or 0.
	DeadLettered int64
}

// Rules says what a round was promised.
type Rules struct {
	// Order is "partition", "key" or "none".
	Order string
	// MaxUncommitted bounds what one crash repeats in one partition. 0 is no bound.
	MaxUncommitted int
	// Rewritten names the topics whose offsets were reused. A commit there may be about the old log.
	Rewritten []string
	// Foreign says that a consumer that knows nothing of notes took part, and may repeat what they cover.
	Foreign bool
}

// The kinds of violation.
const (
	Lost        = "lost"
	Aborted     = "aborted record seen"
	EarlyCommit = "commit covers an unfinished record"
	EarlyNote   = "note covers an unfinished record"
	Overtaken   = "order broken"
	Overlap     = "ran twice at once"
	Repeated    = "repeated without cause"
	TooMany     = "too many repeats"
)

// A Report is the result of a check.
type Report struct {
	Kept, Calls, Commits, Repeats int
	// Violations holds a description of each, by kind.
	Violations map[string][]string
}

type checker struct {
	*History
	Rules
	Report
	logs    map[Partition][]*fate // by offset
	records map[Record]*fate
}

// A fate is what became of one record.
type fate struct {
	Kept
	kept          bool
	first, latest *call // that finished it
	committed     int64 // when a commit was first seen to cover it, or 0
}

// finishedBy reports whether the record was finished before a line that was written at a time.
func (f *fate) finishedBy(line int, time int64) bool {
	return f.first != nil && f.first.line < line || f.DeadLettered > 0 && f.DeadLettered <= time
}

// Check compares the history with what the logs kept.
func (h *History) Check(kept []Kept, rules Rules) Report {
	c := &checker{History: h, Rules: rules, logs: map[Partition][]*fate{}, records: make(map[Record]*fate, len(kept))}
	c.Report = Report{Kept: len(kept), Calls: len(h.calls), Commits: len(h.commits), Violations: map[string][]string{}}
	for _, k := range kept {
		f := &fate{Kept: k, kept: true}
		c.records[k.Record], c.logs[k.Partition] = f, append(c.logs[k.Partition], f)
	}
	for i := range h.calls {
		call := &h.calls[i]
		if call.ID < 0 {
			c.violate(Aborted, "%v, on line %d", call.Record, call.line)
		}
		if c.records[call.Record] == nil {
			c.records[call.Record] = &fate{Record: call.Record}
		}
		if f := c.records[call.Record]; call.finished && f.first == nil {
			f.first = call
		}
	}
	for _, log := range c.logs {
		slices.SortFunc(log, func(a, b *fate) int { return cmp.Compare(a.Offset, b.Offset) })
		c.checkLog(log)
	}
	c.checkCommits()
	c.checkLanes()
	if !rules.Foreign {
		c.checkRepeats()
	}
	return c.Report
}

func (c *checker) violate(kind, format string, args ...any) {
	c.Violations[kind] = append(c.Violations[kind], fmt.Sprintf(format, args...))
}

type lane struct {
	Partition
	key string
}

func (c *checker) lane(f *fate) (l lane, ordered bool) {
	if c.Order == "key" {
		return lane{f.Partition, f.Key}, f.kept && f.Key != ""
	}
	return lane{Partition: f.Partition}, f.kept && c.Order == "partition"
}

// checkLog checks that every record finished, and none before the one ahead of it in its lane.
func (c *checker) checkLog(log []*fate) {
	ahead := map[lane]*fate{}
	for _, f := range log {
		if f.first == nil && f.DeadLettered == 0 {
			c.violate(Lost, "%v", f.Record)
		}
		l, ordered := c.lane(f)
		if !ordered {
			continue
		}
		if before := ahead[l]; before != nil && f.first != nil && !before.finishedBy(f.first.line, f.first.ended) {
			c.violate(Overtaken, "%v finished on line %d, before %v", f.Record, f.first.line, before.Record)
		}
		ahead[l] = f
	}
}

func (c *checker) checkCommits() {
	checked := map[Partition]int64{}
	for _, commit := range c.commits {
		if slices.Contains(c.Rewritten, commit.Topic) {
			continue
		}
		covered, err := commit.covered()
		if err != nil {
			c.violate(EarlyNote, "line %d: %v", commit.line, err)
		}
		log, kind := c.logs[commit.Partition], EarlyCommit
		for _, span := range covered {
			from := max(span[0], checked[commit.Partition])
			i, _ := slices.BinarySearchFunc(log, from, func(f *fate, offset int64) int { return cmp.Compare(f.Offset, offset) })
			for ; i < len(log) && log[i].Offset < span[1]; i++ {
				if f := log[i]; f.committed == 0 {
					if f.committed = commit.time; !f.finishedBy(commit.line, commit.time) {
						c.violate(kind, "%v, on line %d", f.Record, commit.line)
					}
				}
			}
			kind = EarlyNote
		}
		checked[commit.Partition] = max(checked[commit.Partition], commit.offset)
	}
}

// abandoned reports whether a call was made as its process lost its place in the group.
func (c *checker) abandoned(call *call) bool {
	return slices.ContainsFunc(c.expelled[call.process], func(time int64) bool {
		return call.began-expulsionSlack/3 <= time && time <= call.ended+expulsionSlack
	})
}

func (c *checker) mayGoBack(before, call *call) bool {
	_, expelled := c.crashAfter(before, call)
	return expelled || c.Foreign || slices.Contains(c.Rewritten, call.Topic)
}

func (c *checker) checkLanes() {
	type turn struct {
		lane
		process string
	}
	last, lastOwn := map[lane]*call{}, map[turn]*call{}
	for i := range c.calls {
		call := &c.calls[i]
		l, ordered := c.lane(c.records[call.Record])
		if !ordered {
			continue
		}
		// Repeats too must come in order, and one process goes back only if it was expelled.
		own := turn{l, call.process}
		if before := lastOwn[own]; before != nil && call.Offset < before.Offset && !c.mayGoBack(before, call) {
			c.violate(Overtaken, "%v ran on line %d, after %v", call.Record, call.line, before.Record)
		}
		lastOwn[own] = call
		if before := last[l]; before != nil && call.began < before.ended && !c.abandoned(call) && !c.abandoned(before) {
			c.violate(Overlap, "%v on line %d and %v on line %d", before.Record, before.line, call.Record, call.line)
		}
		last[l] = call
	}
}

// A crash is a process that was killed or expelled, as one partition saw it.
type crash struct {
	Partition
	process string
	time    int64
}

// crashAfter returns the crash that may have kept a call from being committed before another.
func (c *checker) crashAfter(first, again *call) (crash, bool) {
	if time, killed := c.killed[first.process]; killed && time <= again.began {
		return crash{first.Partition, first.process, time}, true
	}
	for _, time := range c.expelled[first.process] {
		if first.ended-expulsionSlack/3 <= time && time <= again.ended+expulsionSlack {
			return crash{first.Partition, first.process, time}, true
		}
	}
	return crash{}, false
}

func (c *checker) checkRepeats() {
	repeats := map[crash]int{}
	for i := range c.calls {
		call, f := &c.calls[i], c.records[c.calls[i].Record]
		if !call.finished {
			continue
		}
		earlier := f.latest
		if f.latest = call; earlier == nil {
			continue
		}
		if c.Repeats++; c.abandoned(call) || slices.Contains(c.Rewritten, call.Topic) {
			continue
		}
		switch cause, crashed := c.crashAfter(earlier, call); {
		case f.committed > 0 && f.committed < call.began:
			c.violate(Repeated, "%v on line %d, after a commit covered it", call.Record, call.line)
		case !crashed:
			c.violate(Repeated, "%v on lines %d and %d", call.Record, earlier.line, call.line)
		default:
			repeats[cause]++
		}
	}
	for cause, n := range repeats {
		if c.MaxUncommitted > 0 && n > c.MaxUncommitted {
			c.violate(TooMany, "%d after %+v", n, cause)
		}
	}
}
