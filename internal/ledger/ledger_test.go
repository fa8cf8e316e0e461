package ledger

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var testLog = Log{TopicID: "0123456789abcdef", Partition: 3}

// model is the naive ledger: the set of finished offsets.
type model struct {
	start    int64
	finished map[int64]bool
}

func (m *model) position() int64 {
	offset := m.start
	for m.finished[offset] {
		offset++
	}
	return offset
}

func (m *model) ranges() (ranges []Range) {
	position := m.position()
	for _, offset := range slices.Sorted(maps.Keys(m.finished)) {
		switch n := len(ranges); {
		case offset < position:
		case n > 0 && ranges[n-1].To == offset:
			ranges[n-1].To++
		default:
			ranges = append(ranges, Range{offset, offset + 1})
		}
	}
	return ranges
}

func TestLedgerAgreesWithASetOfOffsets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.Int64Range(0, 1<<40).Draw(t, "start")
		l, m := New(At(start)), model{start, map[int64]bool{}}
		t.Repeat(map[string]func(*rapid.T){
			"finish": func(t *rapid.T) {
				from := start + rapid.Int64Range(0, 60).Draw(t, "from")
				to := from + rapid.Int64Range(0, 4).Draw(t, "length")
				l.Finish(Range{from, to})
				for offset := from; offset < to; offset++ {
					m.finished[offset] = true
				}
			},
			"pass to a new owner": func(*rapid.T) {
				c := l.Checkpoint()
				l = New(ReadNote(testLog, c.Offset, c.Epoch, Note{Checkpoint: c}.Text(testLog)).Checkpoint)
			},
			"": func(t *rapid.T) {
				if c := l.Checkpoint(); c.Offset != m.position() || !slices.Equal(c.Finished, m.ranges()) {
					t.Fatalf("the checkpoint is %v, want %d and %v", c, m.position(), m.ranges())
				}
				for offset := start; offset < start+70; offset++ {
					if l.Finished(offset) != m.finished[offset] {
						t.Fatalf("Finished(%d) = %v", offset, l.Finished(offset))
					}
				}
			},
		})
	})
}

// Records start as long as the ledger has room, and an adversary picks which of
// them finish. No note may ever have to leave a range out.
func TestWhateverFinishesTheNoteFits(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		gap := []int64{1, 2, 3, 40, 5000, 1 << 33}[seed%6]
		stuck := []float64{0.5, 0.3, 0.05, 0.002}[seed/6]
		l, next, refused := New(At(0)), int64(0), false
		for round := 0; round < 2000 && !refused; round++ {
			var started []Range
			for range 1 + random.IntN(2000) {
				r := Range{next, next + 1 + random.Int64N(gap)}
				if refused = !l.Start(r); refused {
					break
				}
				started, next = append(started, r), r.To
			}
			for _, r := range started {
				if r.From > 0 && random.Float64() >= stuck {
					l.Finish(r)
				}
			}
			l.Release(len(started))
		}
		c := l.Checkpoint()
		text := Note{Checkpoint: c, Partitions: 1 << 30}.Text(testLog)
		if !refused || len(text) > MaxNoteBytes || !ReadNote(testLog, c.Offset, c.Epoch, text).Equal(c) {
			t.Errorf("seed %d: refused %v; %d ranges in %d bytes do not all come back", seed, refused, len(c.Finished), len(text))
		}
		if !l.Start(Range{0, 1}) {
			t.Errorf("seed %d: the first unfinished record may not start", seed)
		}
	}
}

func TestTheCostliestPatternFits(t *testing.T) {
	l := New(At(0))
	for offset := int64(0); l.Start(Range{offset, offset + 1}); offset++ {
		if offset%4 >= 2 {
			l.Finish(Range{offset, offset + 1})
		}
		l.Release(1)
	}
	c := l.Checkpoint()
	if got := ReadNote(testLog, 0, NoEpoch, Note{Checkpoint: c}.Text(testLog)); len(c.Finished) < 3900 || !got.Equal(c) {
		t.Errorf("%d of %d ranges came back, want all of about 4,000", len(got.Finished), len(c.Finished))
	}
}

func TestOneHeldRecordLetsMillionsPass(t *testing.T) {
	l := New(At(0))
	for offset := int64(1); offset < 3_000_000; offset++ {
		if !l.Start(Range{offset, offset + 1}) {
			t.Fatalf("offset %d may not start", offset)
		}
		l.Finish(Range{offset, offset + 1})
		l.Release(1)
	}
	if l.Position() != 0 {
		t.Errorf("the position is %d, past the held record", l.Position())
	}
}

func TestCheckpointsNameTheEpochOfTheLastOffsetCovered(t *testing.T) {
	l := New(Checkpoint{Offset: 10, Epoch: 1, Finished: []Range{{14, 16}, {40, 50}}, FinishedEpoch: 7})
	expect := func(epoch, finishedEpoch int32) {
		t.Helper()
		if c := l.Checkpoint(); c.Epoch != epoch || c.FinishedEpoch != finishedEpoch {
			t.Errorf("at %d the epochs are %d and %d, want %d and %d", c.Offset, c.Epoch, c.FinishedEpoch, epoch, finishedEpoch)
		}
	}
	expect(1, 7)
	l.Read(Range{10, 12}, 2)
	l.Read(Range{12, 14}, 3)
	l.Finish(Range{10, 12})
	expect(2, 7)
	l.Finish(Range{12, 14}) // on into offsets that an earlier owner read
	expect(NoEpoch, 7)
	l.Read(Range{14, 60}, 8)
	l.Finish(Range{55, 60})
	expect(8, 8)
}

func TestCutKeepsOnlyWhatIsBelowTheEnd(t *testing.T) {
	c := Checkpoint{Offset: 10, Finished: []Range{{12, 15}, {20, 30}}}
	for end, want := range map[int64]Checkpoint{
		5:  At(5),
		12: At(10),
		14: {Offset: 10, Finished: []Range{{12, 14}}},
		21: {Offset: 10, Finished: []Range{{12, 15}, {20, 21}}},
		30: c,
	} {
		if got := c.Cut(end); !got.Equal(want) {
			t.Errorf("Cut(%d) = %v, want %v", end, got, want)
		}
	}
}
