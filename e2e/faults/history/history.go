// Package history reads what consumers did during a fault campaign, and checks it
// against the guarantees.
//
// It imports nothing from Hark, and reads the progress note from its description
// in the manual, so that it does not share a fault with the engine.
//
// A history is one file that all processes append lines to, so its order is the
// order of events, and it survives kill -9. Times are in milliseconds.
//
//	finished PROCESS TOPIC PARTITION OFFSET ID BEGAN ENDED    a call succeeded
//	failed   PROCESS TOPIC PARTITION OFFSET ID BEGAN ENDED    a call failed
//	commit   TOPIC PARTITION OFFSET TIME [METADATA]           the group had this commit
//	killed   PROCESS TIME
//	expelled PROCESS TIME                                     it lost its place in the group
package history

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unique"
)

// A Partition names one log.
type Partition struct {
	Topic string
	Index int32
}

// A Record is known by its id as well as its offset, which a truncated log reuses.
// The id of a record in an aborted transaction is negative.
type Record struct {
	Partition
	Offset, ID int64
}

func (r Record) String() string {
	return fmt.Sprintf("%s/%d@%d (id %d)", r.Topic, r.Index, r.Offset, r.ID)
}

type call struct {
	Record
	line         int
	process      string
	finished     bool
	began, ended int64
}

type commit struct {
	Partition
	line         int
	offset, time int64
	metadata     string
}

// A History is the events of one round.
type History struct {
	calls    []call
	commits  []commit
	killed   map[string]int64
	expelled map[string][]int64
}

// Read parses a history.
func Read(r io.Reader) (*History, error) {
	h := &History{killed: map[string]int64{}, expelled: map[string][]int64{}}
	lines := bufio.NewScanner(r)
	for line := 1; lines.Scan(); line++ {
		if err := h.add(line, strings.Fields(lines.Text())); err != nil {
			return nil, fmt.Errorf("line %d of the history, %q: %w", line, lines.Text(), err)
		}
	}
	return h, lines.Err()
}

func (h *History) add(line int, fields []string) (err error) {
	number := func(i int) int64 {
		n, invalid := strconv.ParseInt(fields[i], 10, 64)
		if invalid != nil {
			err = invalid
		}
		return n
	}
	name := func(i int) string { return unique.Make(fields[i]).Value() }
	switch n := len(fields); {
	case n == 8 && (fields[0] == "finished" || fields[0] == "failed"):
		record := Record{Partition{name(2), int32(number(3))}, number(4), number(5)}
		h.calls = append(h.calls, call{record, line, name(1), fields[0] == "finished", number(6), number(7)})
	case n >= 5 && fields[0] == "commit":
		h.commits = append(h.commits, commit{Partition{name(1), int32(number(2))}, line, number(3), number(4), strings.Join(fields[5:], " ")})
	case n == 3 && fields[0] == "killed":
		h.killed[fields[1]] = number(2)
	case n == 3 && fields[0] == "expelled":
		h.expelled[fields[1]] = append(h.expelled[fields[1]], number(2))
	default:
		return strconv.ErrSyntax
	}
	return err
}
