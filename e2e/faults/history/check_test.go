package history

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// The log holds offsets 0 to 3 with the keys a, b, a, b. Offset 3 was dead-lettered at time 50.
var kept = []Kept{
	{Record{Partition{"t", 0}, 0, 10}, "a", 0},
	{Record{Partition{"t", 0}, 1, 11}, "b", 0},
	{Record{Partition{"t", 0}, 2, 12}, "a", 0},
	{Record{Partition{"t", 0}, 3, 13}, "b", 50},
}

func TestEachViolationIsFound(t *testing.T) {
	const (
		zero, one, two = "finished p t 0 0 10 1 2;", "finished p t 0 1 11 1 3;", "finished p t 0 2 12 4 5;"
		all            = zero + one + two
		oneAgain       = "finished q t 0 1 11 70 71;"
		twoAgain       = "finished q t 0 2 12 70 71;"
		// A note that covers the offset after the commit, and one more.
		note = " hark1:CgABwE_-elVf8TW3;"
	)
	for history, want := range map[string]string{
		all + "commit t 0 4 60;":                         "",
		one + "commit t 0 0 3" + note + zero + two:       "",
		all + "killed p 60;" + twoAgain:                  "",
		all + "commit t 0 3 9;expelled q 72;" + twoAgain: "",
		zero + two:                                                        Lost,
		all + "failed p t 0 9 -1 6 7;":                                    Aborted,
		zero + "commit t 0 2 2;" + one + two:                              EarlyCommit,
		all + "commit t 0 4 49;":                                          EarlyCommit,
		"commit t 0 0 0" + note + all:                                     EarlyNote,
		one + two + "finished p t 0 0 10 6 7;":                            Overtaken,
		zero + one + "finished q t 0 2 12 1 5;":                           Overlap,
		all + twoAgain:                                                    Repeated,
		all + "commit t 0 3 9;killed p 60;" + twoAgain:                    Repeated,
		all + twoAgain + "killed p 80;":                                   Repeated,
		zero + "failed p t 0 2 12 2 2;failed p t 0 0 10 3 3;" + one + two: Overtaken,
		all + "killed p 60;" + oneAgain + twoAgain:                        TooMany,
	} {
		h, err := Read(strings.NewReader(strings.ReplaceAll(history, ";", "\n")))
		if err != nil {
			t.Fatal(err)
		}
		report := h.Check(kept, Rules{Order: "key", MaxUncommitted: 1})
		if got := strings.Join(slices.Sorted(maps.Keys(report.Violations)), ", "); got != want {
			t.Errorf("%s\nfound %q, want %q", history, report.Violations, want)
		}
	}
}
