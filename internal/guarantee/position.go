package guarantee

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
)

// positionChecks are about where reading starts.
var positionChecks = []check{
	{"a new group says how much it will read", basicKinds, newGroup},
	{"a commit below the log resets to its start", basicKinds, belowLogEarliest},
	{"a commit below the log resets to its end under latest", basicKinds, belowLogLatest},
	{"a commit below the log is an error under none", basicKinds, belowLogNone},
	{"a recreated topic is read from its start", basicKinds, recreated("earliest")},
	{"a recreated topic is read from its start under latest", basicKinds, recreated("latest")},
	{"latest reads a partition added while it runs", basicKinds, partitionAddedWhileRunning},
	{"latest reads a partition added while it is stopped", basicKinds, partitionAddedWhileStopped},
	{"latest resumes where it first started", allKinds, latestResumes},
	{"latest does not take a commit that was left out of an answer for none", oneKind, commitLeftOut},
	{"a missing topic is waited for", basicKinds, missingTopic("earliest")},
	{"a missing topic is read from its start under latest", basicKinds, missingTopic("latest")},
}

func newGroup(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, keys(137, 5)...)
	p := s.start(hark.Listener{}, succeed)
	s.finishOnce()
	p.awaitLog("=137")
}

// startBelowLog starts a listener whose commit is 5, on a log that holds 100 to 102.
func startBelowLog(s *scene, reset string) *process {
	s.t.Helper()
	s.properties["auto.offset.reset"] = reset
	s.create(s.topic, 1)
	s.writeUnowed(s.client, 100)
	if reset == "earliest" {
		s.produce(0, "a", "b", "c")
	} else {
		s.writeUnowed(s.client, 3)
	}
	s.setCommit(s.topic, 5, "")
	var before kadm.Offsets
	before.AddOffset(s.topic, 0, 100, -1)
	deleted, err := s.admin.DeleteRecords(s.ctx, before)
	s.must(err)
	s.must(deleted.Error())
	return s.start(hark.Listener{}, succeed)
}

func belowLogEarliest(s *scene) {
	p := startBelowLog(s, "earliest")
	s.finishOnce()
	expect(s, "missed offsets", p.report().Totals.MissedOffsets, 95)
	p.awaitLog(s.topic, "=95")
}

func belowLogLatest(s *scene) {
	p := startBelowLog(s, "latest")
	s.awaitCommit(103)
	s.produce(0, "new")
	s.finishOnce()
	if missed := p.report().Totals.MissedOffsets; missed < 95 {
		s.t.Errorf("%d missed offsets were counted, want at least 95", missed)
	}
}

func belowLogNone(s *scene) {
	p := startBelowLog(s, "none")
	s.await("status to show the error", func() bool {
		return strings.Contains(p.report().Problem+p.partition().Waiting, "auto.offset.reset")
	})
	p.awaitLog(s.topic, "auto.offset.reset")
	p.stop()
	s.expectCommit(5)
}

func recreated(reset string) func(*scene) {
	return func(s *scene) {
		s.properties["auto.offset.reset"] = reset
		s.create(s.topic, 1)
		// Offset 1 is held, so that the old topic leaves a commit, a note and a retry behind.
		p := s.start(hark.Listener{Order: hark.ByKey}, when(func(c call) bool { return c.key == "old" }, fail))
		s.await("a position", func() bool { return p.partition().Position == 0 })
		s.produce(0, "a", "old", "b", "c")
		p.awaitHandled(3)
		s.awaitCommit(1)
		p.settle()

		p.link.cut() // so that the new topic has records before Hark sees it
		_, err := s.admin.DeleteTopic(s.ctx, s.topic)
		s.must(err)
		s.await("the topic to go", func() bool { return !s.exists(s.topic) })
		s.create(s.topic, 1)
		s.write(s.connect(), records(s.topic, 0, "new", "new", "new", "new", "new", "new")...)
		p.link.restore()

		fresh := func(c call) bool { return c.key == "new" }
		s.awaitCalls(6, fresh, call.succeeded)
		s.awaitFinished()
		s.expectOffsets(s.find(fresh), 0, 1, 2, 3, 4, 5)
		expect(s, "held records", p.partition().HeldCount, 0)
		p.awaitLog(s.topic, "created again")
	}
}

// startAtLatest starts a listener on two partitions with old records, and waits
// until it has committed where it starts.
func startAtLatest(s *scene, b behaviour) *process {
	s.t.Helper()
	s.properties["auto.offset.reset"] = "latest"
	s.create(s.topic, 2)
	s.writeUnowed(s.client, 3)
	p := s.start(hark.Listener{}, b)
	s.await("the starting positions", func() bool { return s.committed(0).At == 3 && s.committed(1).At == 0 })
	return p
}

func (s *scene) addWrittenPartition() {
	s.t.Helper()
	added, err := s.admin.CreatePartitions(s.ctx, 1, s.topic)
	s.must(err)
	s.must(added.Error())
	s.awaitPartitions(s.topic, 3)
	s.write(s.connect(), records(s.topic, 2, "a", "b", "c")...)
}

func partitionAddedWhileRunning(s *scene) {
	p := startAtLatest(s, succeed)
	p.link.cut()
	s.addWrittenPartition()
	p.link.restore()
	s.finishOnce()
}

func partitionAddedWhileStopped(s *scene) {
	startAtLatest(s, succeed).stop()
	s.addWrittenPartition()
	s.start(hark.Listener{}, succeed)
	s.finishOnce()
}

func latestResumes(s *scene) {
	first := startAtLatest(s, fail)
	s.produce(0, "a", "b")
	s.awaitCalls(1, call.failed)
	first.crash()
	s.produce(0, "c")
	s.produce(1, "d")
	s.start(hark.Listener{}, succeed)
	s.finishOnce()
}

func commitLeftOut(s *scene) {
	startAtLatest(s, succeed).stop()
	s.produce(0, "a", "b")
	p := s.launch()
	p.link.inject(faults{response: func(response kmsg.Response) {
		if r, ok := response.(*kmsg.OffsetFetchResponse); ok && p.link.count(kmsg.OffsetFetch) <= 2 {
			r.Groups[0].Topics = nil
		}
	}})
	s.must(p.Start(p.listener(hark.Listener{}, succeed)))
	s.finishOnce()
}

func missingTopic(reset string) func(*scene) {
	return func(s *scene) {
		s.properties["auto.offset.reset"] = reset
		s.properties["allow.auto.create.topics"] = "true"
		p := s.start(hark.Listener{}, succeed)
		p.awaitProblem(s.topic)
		p.awaitLog(s.topic, "exist")
		expect(s, "the topic exists", s.exists(s.topic), false)

		p.link.cut()
		s.create(s.topic, 2)
		s.produce(0, "a", "b")
		s.produce(1, "c")
		p.link.restore()
		s.finishOnce()
		s.await("the problem to clear", func() bool { return p.report().Problem == "" })
	}
}

func foreignCodecs(s *scene) {
	codecs := []string{"none", "gzip", "snappy", "lz4", "zstd"}
	values := make([]string, 400)
	for i := range values {
		values[i] = strings.Repeat("x", i+1) // a length tells which value it is
	}
	s.create(s.topic, 1)
	s.cluster.Foreign(s.t, s.topic, codecs, values)
	for offset := range int64(len(codecs) * len(values)) {
		s.owed = append(s.owed, owedRecord{topic: s.topic, offset: offset})
	}
	s.expectCodecs(len(codecs))

	// The first stop falls inside a compressed batch.
	first := s.start(hark.Listener{}, when(at(600), fail))
	s.awaitCommit(600)
	first.stop()
	s.start(hark.Listener{}, succeed)
	s.finishOnce()
	s.expectOrder(hark.ByPartition)
	for _, c := range s.find() {
		expect(s, "the size of "+c.String(), c.size, len(values[int(c.offset)%len(values)]))
	}
}

// expectCodecs checks that the owed records are stored in so many codecs.
func (s *scene) expectCodecs(want int) {
	s.t.Helper()
	client, seen := s.connect(kgo.ConsumeTopics(s.topic)), map[uint8]bool{}
	for read := 0; read < len(s.owed); {
		fetches := client.PollFetches(s.ctx)
		s.must(fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { seen[r.Attrs.CompressionType()] = true })
		read += fetches.NumRecords()
	}
	expect(s, "codecs in the log", len(seen), want)
}
