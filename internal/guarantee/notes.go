package guarantee

import (
	"math/rand/v2"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
)

// maxNote is the most commit metadata that a broker takes.
const maxNote = 4096

// noteChecks are about the progress note. They treat its text as opaque.
var noteChecks = []check{
	{"a clean stop repeats nothing that finished out of order", allKinds, stopOutOfOrder},
	{"inherited progress is passed on", basicKinds, inheritedProgress},
	{"a foreign note is ignored", basicKinds, untrustedNote(func(string) string { return `{"owner":"another client"}` })},
	{"a truncated note is ignored", basicKinds, untrustedNote(func(note string) string { return note[:len(note)-2] })},
	{"a note with a changed character is ignored", basicKinds, untrustedNote(changeCharacter)},
	{"a note moved to another offset is ignored", basicKinds, noteAtOtherOffset},
	{"a note moved to another topic is ignored", basicKinds, noteOnOtherTopic},
	{"a note outlasts a clean election", oneKind, afterElection(10, 2, 6)},
	{"a note is cut where the log was truncated", oneKind, afterElection(5, 2, 5, 6, 7, 8, 9)},
	{"a commit goes back to where the log was truncated", oneKind, afterElection(1, 1, 2, 3, 4, 5, 6, 7, 8, 9)},
	{"a commit from an epoch that the log never had goes back to a safe place", oneKind, unknownEpoch},
	{"a refused note leaves a plain commit", basicKinds, refusedNote},
	{"a full note makes the partition wait", oneKind, fullNote},
}

var byKeySingly = hark.Listener{Order: hark.ByKey, BatchSize: 1}

// leaveNote finishes offsets 0 to 9 but for 2 and 6, stops, and returns the note.
func leaveNote(s *scene) string {
	s.t.Helper()
	s.create(s.topic, 1)
	s.produce(0, keys(10, 10)...)
	p := s.start(byKeySingly, when(at(2, 6), fail))
	p.awaitHandled(8)
	p.stop()
	s.expectCommit(2)
	return s.committed(0).Metadata
}

// expectRerun starts a process, and checks which offsets it runs to reach the end.
func (s *scene) expectRerun(offsets ...int64) {
	s.t.Helper()
	p := s.start(byKeySingly, succeed)
	s.awaitFinished()
	s.expectOffsets(s.find(by(p)), offsets...)
}

func stopOutOfOrder(s *scene) {
	leaveNote(s)
	s.expectRerun(2, 6)
}

func inheritedProgress(s *scene) {
	leaveNote(s)
	second := s.start(byKeySingly, when(at(6), fail))
	s.awaitCommit(6)
	second.stop()
	s.expectRerun(6)
	s.expectOnce()
}

func untrustedNote(change func(string) string) func(*scene) {
	return func(s *scene) {
		s.setCommit(s.topic, 2, change(leaveNote(s)))
		s.expectRerun(2, 3, 4, 5, 6, 7, 8, 9)
	}
}

func changeCharacter(note string) string {
	i, other := len(note)*3/4, "1"
	if note[i] == '1' {
		other = "2"
	}
	return note[:i] + other + note[i+1:]
}

func noteAtOtherOffset(s *scene) {
	s.setCommit(s.topic, 1, leaveNote(s))
	s.expectRerun(1, 2, 3, 4, 5, 6, 7, 8, 9)
}

func noteOnOtherTopic(s *scene) {
	note := leaveNote(s)
	s.topic += "-mirror"
	s.create(s.topic, 1)
	s.writeUnowed(s.client, 2)
	s.produce(0, keys(8, 8)...)
	s.setCommit(s.topic, 2, note)
	s.expectRerun(2, 3, 4, 5, 6, 7, 8, 9)
}

// afterElection has a new leader say that the epoch of the note's records ended at
// an offset. To a client, that is all there is to a truncated log.
func afterElection(end int64, rerun ...int64) func(*scene) {
	return func(s *scene) {
		leaveNote(s)
		p := s.launch()
		p.link.inject(faults{request: hideLeaderEpoch, response: func(response kmsg.Response) {
			switch r := response.(type) {
			case *kmsg.MetadataResponse:
				for _, topic := range r.Topics {
					topic.Partitions[0].LeaderEpoch++
				}
			case *kmsg.OffsetForLeaderEpochResponse:
				r.Topics[0].Partitions[0].EndOffset = end
			}
		}})
		s.must(p.Start(p.listener(byKeySingly, succeed)))
		s.awaitFinished()
		s.expectOffsets(s.find(by(p)), rerun...)
	}
}

// unknownEpoch has the commit name an epoch that the new leader knows nothing of. That
// leader's copy of the epoch before may then differ from what was read, from its start on.
func unknownEpoch(s *scene) {
	leaveNote(s)
	p := s.launch()
	p.link.inject(faults{request: hideLeaderEpoch, response: func(response kmsg.Response) {
		switch r := response.(type) {
		case *kmsg.MetadataResponse:
			for _, topic := range r.Topics {
				topic.Partitions[0].LeaderEpoch = 2
			}
		case *kmsg.OffsetFetchResponse:
			r.Groups[0].Topics[0].Partitions[0].LeaderEpoch = 1
		case *kmsg.OffsetForLeaderEpochResponse:
			answer := &r.Topics[0].Partitions[0]
			answer.LeaderEpoch, answer.EndOffset = 0, 1
		}
	}})
	s.must(p.Start(p.listener(byKeySingly, succeed)))
	s.awaitFinished()
	s.expectOffsets(s.find(by(p)), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
}

// hideLeaderEpoch keeps the broker from learning of an election that the link made up.
func hideLeaderEpoch(request kmsg.Request) {
	const unknown = -1
	switch r := request.(type) {
	case *kmsg.FetchRequest:
		for _, topic := range r.Topics {
			topic.Partitions[0].CurrentLeaderEpoch = unknown
		}
	case *kmsg.ListOffsetsRequest:
		r.Topics[0].Partitions[0].CurrentLeaderEpoch = unknown
	case *kmsg.OffsetForLeaderEpochRequest:
		r.Topics[0].Partitions[0].CurrentLeaderEpoch = unknown
	}
}

func refusedNote(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, keys(6, 6)...)
	p := s.launch()
	p.link.inject(faults{request: func(request kmsg.Request) {
		if r, ok := request.(*kmsg.OffsetCommitRequest); ok {
			if partition := &r.Topics[0].Partitions[0]; partition.Metadata != nil && *partition.Metadata != "" {
				partition.Metadata = new(strings.Repeat("x", maxNote+1))
			}
		}
	}})
	mended := s.latch()
	s.must(p.Start(p.listener(byKeySingly, when(at(2), mended.until(fail)))))
	p.awaitHandled(5)
	s.awaitCommit(2)
	mended.open()
	s.finishOnce()
}

func fullNote(s *scene) {
	// No encoding fits this many coin flips into a note.
	const total = 10 * maxNote
	flips, random := make([]bool, total), rand.New(rand.NewPCG(1, 2))
	for i := range flips {
		flips[i] = i == 0 || random.IntN(2) == 0
	}
	s.create(s.topic, 1)
	s.produce(0, keys(total, total)...)
	listener := hark.Listener{Order: hark.ByKey, RetryDelay: never}
	first := s.start(listener, when(func(c call) bool { return flips[c.offset] }, fail))
	s.await("the note to fill", func() bool { return strings.Contains(first.partition().Waiting, "note") })
	first.stop()
	for _, c := range s.sentCommits() {
		if len(c.note) > maxNote {
			s.t.Fatalf("a note of %d bytes was sent", len(c.note))
		}
	}
	if passed := len(s.find(call.succeeded)); passed < 100 {
		s.t.Errorf("only %d records passed the held ones", passed)
	}

	s.start(listener, succeed)
	s.finishOnce()
}
