package guarantee

import (
	"slices"
	"strings"

	"github.com/hark/hark"
)

// audit checks what must hold in every case: no commit was sent for a record
// that was not finished, no handler saw a
// record that it should not have, and no log holds a record's contents.
func (s *scene) audit() {
	s.t.Helper()
	finished := map[place]int{}
	for _, c := range slices.Backward(s.find(call.succeeded)) {
		finished[c.place] = c.ended
	}
	for _, letter := range s.deadLetters() {
		finished[place{letter.Topic, letter.Partition, letter.Offset}] = 0
	}
	for _, skipped := range s.skipped {
		finished[skipped] = 0
	}
	// passed holds, for each partition, the commits that went further than any before.
	passed := map[place][]commit{}
	for _, c := range s.sentCommits() {
		partition := place{topic: c.topic, partition: c.partition}
		if earlier := passed[partition]; len(earlier) == 0 || c.offset > earlier[len(earlier)-1].offset {
			passed[partition] = append(earlier, c)
		}
	}

	owed := map[place]bool{}
	for _, r := range s.owed {
		owed[r.place] = true
		commits := passed[place{topic: r.topic, partition: r.partition}]
		first := slices.IndexFunc(commits, func(c commit) bool { return c.offset > r.offset })
		if at, ok := finished[r.place]; first >= 0 && (!ok || at > commits[first].sent) {
			s.t.Fatalf("offset %d was committed while %v was not finished", commits[first].offset, r.place)
		}
	}
	if strays := s.find(func(c call) bool { return !owed[c.place] }); len(strays) > 0 {
		s.t.Errorf("a handler was given %v, which should not be read", strays[0].place)
	}
	for _, p := range s.processes {
		if strings.Contains(p.log.String(), contents) {
			s.t.Error("the log holds a record's contents")
		}
	}
}

// expectOnce checks that each record succeeded exactly once.
func (s *scene) expectOnce() {
	s.t.Helper()
	successes := map[place]int{}
	for _, c := range s.find(call.succeeded) {
		successes[c.place]++
	}
	for _, r := range s.owed {
		if successes[r.place] != 1 {
			s.t.Fatalf("%v succeeded %d times, want once", r.place, successes[r.place])
		}
	}
}

// finishOnce waits for the end, and checks that nothing was lost or repeated.
func (s *scene) finishOnce(topics ...string) {
	s.t.Helper()
	s.awaitFinished(topics...)
	s.expectOnce()
}

// expectOrder checks that no call began before the last call for the record
// ahead of it had ended, unless the two came in one batch, in order.
func (s *scene) expectOrder(order hark.Order) {
	s.t.Helper()
	calls := map[place][]call{}
	var previous call
	for _, c := range s.find() {
		calls[c.place] = append(calls[c.place], c)
		if c.began == previous.began && (c.topic != previous.topic || c.partition != previous.partition || c.offset <= previous.offset) {
			s.t.Fatalf("a batch holds %v after %v", c.place, previous.place)
		}
		previous = c
	}
	last := map[owedRecord]place{}
	for _, r := range s.owed {
		lane := owedRecord{topic: r.topic, partition: r.partition}
		if order == hark.ByKey {
			lane.key = r.key
		}
		ahead, ordered := last[lane]
		last[lane] = r.place
		if !ordered || order == hark.Unordered || order == hark.ByKey && r.key == "" {
			continue
		}
		for _, c := range calls[r.place] {
			before := calls[ahead]
			together := slices.ContainsFunc(before, func(b call) bool { return b.began == c.began })
			if !together && (len(before) == 0 || before[len(before)-1].running() || before[len(before)-1].ended > c.began) {
				s.t.Fatalf("%v began before %v was finished", r.place, ahead)
			}
		}
	}
}

// expectOffsets checks which offsets the calls were for, in any order.
func (s *scene) expectOffsets(calls []call, want ...int64) {
	s.t.Helper()
	if got := slices.Sorted(slices.Values(offsetsOf(calls))); !slices.Equal(got, want) {
		s.t.Fatalf("the calls were for offsets %v, want %v", got, want)
	}
}

// expectAttempts checks the attempt that each call was told, which onMessage is not.
func (s *scene) expectAttempts(calls []call, want ...int) {
	s.t.Helper()
	got := make([]int, len(calls))
	for i, c := range calls {
		got[i] = c.attempt
	}
	if !slices.EqualFunc(got, want, func(got, want int) bool { return got == want || s.kind == onMessage }) {
		s.t.Fatalf("the calls were attempts %v, want %v", got, want)
	}
}

// expectCommit checks partition 0's commit. No commit at all is as good as 0.
func (s *scene) expectCommit(want int64) {
	s.t.Helper()
	if got := max(s.committed(0).At, 0); got != want {
		s.t.Fatalf("the commit is %d, want %d", got, want)
	}
}

// expectDeadLetters checks which offsets were dead-lettered, in any order.
func (s *scene) expectDeadLetters(want ...int64) {
	s.t.Helper()
	var got []int64
	for _, letter := range s.deadLetters() {
		got = append(got, letter.Offset)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Fatalf("offsets %v were dead-lettered, want %v", got, want)
	}
}

func expect[T comparable](s *scene, what string, got, want T) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (s *scene) expectText(what, text string, parts ...string) {
	s.t.Helper()
	if !containsAll(text, parts) {
		s.t.Fatalf("%s is %q, want it to hold %q", what, text, parts)
	}
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func (s *scene) expectError(err error, parts ...string) {
	s.t.Helper()
	if err == nil {
		s.t.Fatalf("got no error, want one with %q", parts)
	}
	s.expectText("the error", err.Error(), parts...)
}
