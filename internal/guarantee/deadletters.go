package guarantee

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
)

var deadLetterChecks = []check{
	{"a dead letter keeps its bytes and gains headers", allKinds, deadLetterContents},
	{"a dead letter keeps null and empty apart", allKinds, deadLetterNulls},
	{"a dead letter's error is capped", basicKinds, deadLetterErrorCapped},
	{"a dead letter may be as large as its topic allows", basicKinds, largeDeadLetter},
	{"a permanent failure is dead-lettered at once and releases its key", allKinds, permanentDeadLetter},
	{"an undecodable record is dead-lettered without a call", allKinds, undecodable},
	{"a record waits for its dead letter", basicKinds, waitsForDeadLetter},
	{"a missing dead-letter topic holds the record", basicKinds, missingDeadLetterTopic},
	{"a refused dead letter holds the record", basicKinds, refusedDeadLetter},
	{"the limit keeps an outage from draining a partition", allKinds, limitHolds(hark.ByPartition)},
	{"the limit keeps an outage from draining many keys", allKinds, limitHolds(hark.ByKey)},
	{"a success resets the limit", basicKinds, pastTheLimit(2, when(func(c call) bool { return c.offset%2 == 0 }, fail), 5)},
	{"permanent verdicts do not count toward the limit", allKinds, pastTheLimit(2, reject, 10)},
	{"the limit can be off", basicKinds, limitOff},
	{"undecodable records count toward the limit", basicKinds, undecodableCounts},
	{"attempts need a dead-letter topic", oneKind, attemptsNeedTopic},
}

func deadLetterContents(s *scene) {
	s.create(s.topic, 3)
	s.create(s.letters, 15)
	s.produce(2, "before")
	original := &kgo.Record{
		Partition: 2, Key: []byte("TT0124"), Value: []byte(contents + " \x00\r\n é"), Timestamp: time.Now().Add(-time.Minute),
		Headers: []hark.Header{
			{Key: "z", Value: []byte{0xff, 0}}, {Key: "null"}, {Key: "z", Value: []byte{}}, {Key: "a", Value: []byte("text")},
		},
	}
	s.write(s.client, original)
	p := s.start(hark.Listener{DeadLetter: s.letters}, when(func(c call) bool { return c.offset == 1 }, fail))
	s.awaitFinished()
	s.expectAttempts(s.find(call.failed, call.alone), 1, 2, 3, 4, 5)
	expect(s, "dead letters in status", p.report().Totals.DeadLettered, 1)

	letters, err := s.reader.Records(s.ctx, s.letters)
	s.must(err)
	expect(s, "dead letters", len(letters), 1)
	letter := letters[0]
	expect(s, "the partition, as Java's producer picks it", letter.Partition, 10)
	expect(s, "the key", string(letter.Key), string(original.Key))
	expect(s, "the value", string(letter.Value), string(original.Value))
	expect(s, "headers", len(letter.Headers), len(original.Headers)+7)
	if kept := letter.Headers[:len(original.Headers)]; !reflect.DeepEqual(kept, original.Headers) {
		s.t.Errorf("the headers became %#v", kept)
	}
	gained := map[string]string{}
	for _, h := range letter.Headers {
		gained[h.Key] = string(h.Value)
	}
	for name, want := range map[string]any{
		"hark.topic": s.topic, "hark.partition": 2, "hark.offset": 1, "hark.group": s.group,
		"hark.timestamp": original.Timestamp.UnixMilli(), "hark.attempts": 5,
	} {
		expect(s, name, gained[name], fmt.Sprint(want))
	}
	s.expectText("hark.error", gained["hark.error"], s.cause())
}

func deadLetterNulls(s *scene) {
	s.create(s.topic, 1)
	s.write(s.client, &kgo.Record{}, &kgo.Record{Key: []byte{}, Value: []byte{}})
	s.start(s.withDeadLetters(1, hark.Listener{}), fail)
	s.awaitFinished()
	s.expectOffsets(s.find(call.alone), 0, 1)
	s.expectDeadLetters(0, 1)
	for _, letter := range s.deadLetters() {
		expect(s, "a null key", letter.Key == nil, letter.Offset == 0)
		expect(s, "a null value", letter.Value == nil, letter.Offset == 0)
	}
}

func deadLetterErrorCapped(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	s.start(s.withDeadLetters(1, hark.Listener{}), func(context.Context, call) error {
		return errors.New(cause + strings.Repeat("€", 400_000))
	})
	s.awaitFinished()
	text := s.deadLetters()[0].Error
	if !strings.Contains(text, cause) || len(text) > 64<<10 || !utf8.ValidString(text) {
		s.t.Errorf("hark.error has %d bytes, from %.60q to %q", len(text), text, text[max(0, len(text)-10):])
	}
}

// noise returns text that does not compress to less than about two thirds.
func noise(size int) []byte {
	var text []byte
	for len(text) < size {
		text = append(text, rand.Text()...)
	}
	return text
}

func largeDeadLetter(s *scene) {
	s.create(s.topic, 1, "max.message.bytes", "4000000")
	s.create(s.letters, 1, "max.message.bytes", "4000000")
	value := noise(2_000_000)
	s.write(s.connect(kgo.ProducerBatchMaxBytes(4_000_000)), &kgo.Record{Value: value})
	s.start(hark.Listener{DeadLetter: s.letters}, reject)
	s.awaitFinished()
	expect(s, "the value is whole", bytes.Equal(s.deadLetters()[0].Value, value), true)
}

func permanentDeadLetter(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "a", "a")
	s.start(s.withDeadLetters(5, hark.Listener{Order: hark.ByKey, RetryDelay: never}), when(at(1), reject))
	s.awaitFinished()
	s.expectAttempts(s.find(at(1), call.alone), 1)
	s.expectOffsets(s.find(call.succeeded), 0, 2)
	s.expectOrder(hark.ByKey)
	s.expectDeadLetters(1)
	expect(s, "hark.attempts", s.deadLetters()[0].Attempts, 1)
}

func notText() *kgo.Record {
	return &kgo.Record{Key: []byte{0xff, 0xfe}, Value: []byte(contents + "\xc3\x28")}
}

func undecodable(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	s.write(s.client, &kgo.Record{Value: notText().Value})
	s.produce(0, "b")
	s.start(s.withDeadLetters(5, hark.Listener{RetryDelay: never}), succeed)
	s.awaitFinished()
	s.expectOffsets(s.find(), 0, 2)
	s.expectDeadLetters(1)
	letter := s.deadLetters()[0]
	expect(s, "the value", string(letter.Value), string(notText().Value))
	s.expectText("hark.error", letter.Error, "value", "offset 1", "bytes")
}

func waitsForDeadLetter(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "a")
	p := s.launch()
	stall := p.stallProduce()
	s.must(p.Start(p.listener(s.withDeadLetters(1, hark.Listener{Order: hark.ByKey}), when(at(0), fail))))
	s.await("the dead letter", func() bool { return p.link.count(kmsg.Produce) > 0 })
	p.settle()
	s.expectCommit(0)
	s.expectOffsets(s.find(), 0)
	stall.open()
	s.awaitFinished()
	s.expectDeadLetters(0)
}

// expectHeldUntil checks that a record whose dead letter fails is held, with both
// errors, until mend is called.
func expectHeldUntil(s *scene, refusal string, mend func()) {
	s.t.Helper()
	s.create(s.topic, 1)
	s.write(s.client, &kgo.Record{Value: noise(20_000)})
	s.produce(0, "next")
	p := s.start(hark.Listener{DeadLetter: s.letters, RetryAttempts: 2}, when(at(0), fail))
	p.awaitHeld(s.cause(), s.letters, refusal)
	p.awaitLog("offset=0", refusal)
	p.settle()
	s.expectCommit(0)
	s.expectOffsets(s.find(at(1)))

	mend()
	s.awaitFinished()
	s.expectDeadLetters(0)
	expect(s, "hark.attempts", s.deadLetters()[0].Attempts, 2)
}

func missingDeadLetterTopic(s *scene) {
	s.properties["allow.auto.create.topics"] = "true"
	expectHeldUntil(s, "UNKNOWN_TOPIC", func() { s.create(s.letters, 1) })
}

func refusedDeadLetter(s *scene) {
	s.create(s.letters, 1, "max.message.bytes", "1000")
	expectHeldUntil(s, "MESSAGE_TOO_LARGE", func() {
		_, err := s.admin.AlterTopicConfigs(s.ctx, []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("1000000")}}, s.letters)
		s.must(err)
	})
}

func limitHolds(order hark.Order) func(*scene) {
	return func(s *scene) {
		s.create(s.topic, 1)
		s.produce(0, keys(20, 20)...)
		mended, probing, probed := s.latch(), s.latch(), s.latch()
		p := s.start(s.withDeadLetters(2, hark.Listener{Order: order, DeadLetterLimit: 3}), mended.until(func(ctx context.Context, c call) error {
			if probing.isOpen() {
				_ = probed.wait(ctx, c) // it fails either way
			}
			return fail(ctx, c)
		}))
		p.awaitProblem("dead-letter")
		p.awaitLog("dead-letter", "limit")
		s.awaitCalls(len(s.find()) + 10)
		p.settle()

		probing.open()
		s.awaitCalls(1, call.running)
		p.settle()
		expect(s, "probes at once", p.report().Calls, 1)
		expect(s, "dead letters", len(s.deadLetters()), 3)

		mended.open()
		probed.open()
		s.awaitFinished()
		expect(s, "dead letters", len(s.deadLetters()), 3)
		expect(s, "records handled", len(s.find(call.succeeded)), 17)
		expect(s, "the problem", p.report().Problem, "")
	}
}

// pastTheLimit has b dead-letter more of ten records than the limit.
func pastTheLimit(limit int, b behaviour, letters int) func(*scene) {
	return func(s *scene) {
		s.create(s.topic, 1)
		s.produce(0, keys(10, 10)...)
		s.start(s.withDeadLetters(1, hark.Listener{DeadLetterLimit: limit}), b)
		s.awaitFinished()
		expect(s, "dead letters", len(s.deadLetters()), letters)
	}
}

func limitOff(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, keys(80, 80)...)
	s.start(s.withDeadLetters(1, hark.Listener{Order: hark.ByKey, DeadLetterLimit: -1}), fail)
	s.awaitFinished()
	expect(s, "dead letters", len(s.deadLetters()), 80)
}

func undecodableCounts(s *scene) {
	s.create(s.topic, 1)
	for range 55 {
		s.write(s.client, notText())
	}
	p := s.start(s.withDeadLetters(1, hark.Listener{}), succeed)
	p.awaitProblem("dead-letter")
	s.awaitCommit(50)
	p.settle()
	letters := s.deadLetters()
	expect(s, "dead letters at the default limit", len(letters), 50)
	expect(s, "a key that is not text", string(letters[0].Key), string(notText().Key))
}

func attemptsNeedTopic(s *scene) {
	p := s.launch()
	s.expectError(p.Start(p.listener(hark.Listener{RetryAttempts: 3}, succeed)), "dead")
}
