package ledger

import (
	"encoding/base64"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func anyNote(t *rapid.T) Note {
	n := Note{Partitions: rapid.Int32Min(0).Draw(t, "partitions")}
	n.Offset, n.Epoch = rapid.Int64Range(0, 1<<50).Draw(t, "offset"), rapid.Int32Min(-1).Draw(t, "epoch")
	n.FinishedEpoch = rapid.Int32Min(-1).Draw(t, "finished epoch")
	at, run := n.Offset, rapid.Int64Range(1, 1<<40)
	for range rapid.IntRange(1, 100).Draw(t, "ranges") {
		from := at + run.Draw(t, "skip")
		at = from + run.Draw(t, "length")
		n.Finished = append(n.Finished, Range{from, at})
	}
	return n
}

func TestANoteComesBackWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := anyNote(t)
		if got := ReadNote(testLog, n.Offset, n.Epoch, n.Text(testLog)); !reflect.DeepEqual(got, n) {
			t.Fatalf("got %v, want %v", got, n)
		}
	})
}

func TestANoteInTheWrongPlaceSkipsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := anyNote(t)
		text := n.Text(testLog)
		damaged := []byte(text)
		// The last character has spare bits, so changing it may change nothing.
		damaged[rapid.IntRange(0, len(text)-2).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "flip")
		for name, got := range map[string]Note{
			"another offset":    ReadNote(testLog, n.Offset+1, n.Epoch, text),
			"another partition": ReadNote(Log{testLog.TopicID, 4}, n.Offset, n.Epoch, text),
			"another topic":     ReadNote(Log{"fedcba9876543210", 3}, n.Offset, n.Epoch, text),
			"damaged":           ReadNote(testLog, n.Offset, n.Epoch, string(damaged)),
			"cut short":         ReadNote(testLog, n.Offset, n.Epoch, text[:rapid.IntRange(0, len(text)-1).Draw(t, "length")]),
			"foreign":           ReadNote(testLog, n.Offset, n.Epoch, rapid.String().Draw(t, "foreign")),
		} {
			if len(got.Finished) > 0 || got.Partitions != 0 {
				t.Fatalf("%s: the note was believed: %v", name, got)
			}
		}
	})
}

func TestANoteThatIsTooLongLosesItsLastRanges(t *testing.T) {
	var n Note
	for i := range int64(20_000) {
		n.Finished = append(n.Finished, Range{100*i + 50, 100*i + 100})
	}
	text := n.Text(testLog)
	got := ReadNote(testLog, 0, 0, text).Finished
	if len(text) > MaxNoteBytes || len(got) < 1000 || !slices.Equal(got, n.Finished[:len(got)]) {
		t.Errorf("%d bytes hold %d ranges, want a prefix of over 1,000 within the limit", len(text), len(got))
	}
}

// These texts are stored in users' clusters. Add to them, and never change one.
func TestStoredNotesAreRead(t *testing.T) {
	for text, want := range map[string]Note{
		"hark1:CgABwE_-elVf8TW3": {Checkpoint: Checkpoint{Offset: 2, Epoch: 5, Finished: []Range{{3, 4}}, FinishedEpoch: 5}},
		"hark1:AQwARHOPC6ELiS4":  {Checkpoint: Checkpoint{Offset: 1000, Epoch: 5, FinishedEpoch: NoEpoch}, Partitions: 12},
		"hark1:2AToBwKAATh84AAAAAA____sdkDU3-QnYth-XA": {
			Checkpoint: Checkpoint{Offset: 1 << 40, Epoch: 5, Finished: []Range{{1<<40 + 1, 1<<40 + 20_000}, {1<<40 + 20_007, 1 << 41}}, FinishedEpoch: 300},
			Partitions: 1000,
		},
	} {
		if got := ReadNote(testLog, want.Offset, 5, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads as %v, want %v (now written %s)", text, got, want, want.Text(testLog))
		}
	}
}

// The seal is no secret, so a note with a right one can still hold anything.
func FuzzSealedNote(f *testing.F) {
	f.Add([]byte{0, 0, 1, 0xc0})
	f.Add([]byte{0, 0, 0xff, 0xff, 0xff, 0xff, 0x7f, 0, 0, 0, 0, 0, 0, 0, 0, 1})
	f.Fuzz(func(t *testing.T, body []byte) {
		text := notePrefix + base64.RawURLEncoding.EncodeToString(slices.Concat(body, seal(body, testLog, 7)))
		at := int64(7)
		for _, r := range ReadNote(testLog, at, 0, text).Finished {
			if r.From <= at || r.To <= r.From {
				t.Fatalf("range %v comes after %d", r, at)
			}
			at = r.To
		}
	})
}
