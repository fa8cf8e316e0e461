package main

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestOnlyARightChecksumCounts(t *testing.T) {
	length := func(line []byte) uint32 { return uint32(len(line)) }
	for _, c := range []struct {
		name, script string
		weigh        func([]byte) uint32
		void         string
	}{
		{"right", "echo start 0; echo saw 1 2; echo saw 1 4294967299", nil, ""},
		{"right lines", "echo ab; echo cde", length, ""},
		{"wrong sum", "echo saw 2 6", nil, "checksum 6, not 2 with 5"},
		{"wrong lines", "echo ab; echo cd", length, "checksum 4, not 2 with 5"},
		{"repeats", "echo saw 3 5", nil, "saw 3 records"},
		{"crash", "echo saw 1 2; echo broke >&2; exit 1", nil, "ended after 1 records\nbroke"},
		{"chatter", "echo hello", nil, `printed "hello"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			trial := Trial{bench: &Bench{}, line: []string{"sh", "-c", c.script}, weigh: c.weigh}
			_, err := trial.read(t.Context(), topicSet{records: 2, checksum: 5})
			if (err == nil) != (c.void == "") || !strings.Contains(fmt.Sprint(err), c.void) {
				t.Errorf("got error %v, want %q", err, c.void)
			}
		})
	}
}

func TestUsageCountsChildren(t *testing.T) {
	const child = `perl -e '$|=1; $big = "x" x $ARGV[0]; 1 while (times)[0] < 0.2; print "saw 1 0\n"; sleep' 104857600; true`
	trial := Trial{bench: &Bench{}, line: []string{"sh", "-c", child}}
	p, err := trial.read(t.Context(), topicSet{records: 1})
	if err != nil {
		t.Fatal(err)
	}
	if p.peak < 100 || p.end.cpu.Seconds() < 0.19 {
		t.Errorf("measured %.0f MiB and %v of CPU", p.peak, p.end.cpu)
	}
}

func TestInputsRepeatAndSpreadEvenly(t *testing.T) {
	in := &Input{Topics: 2, Partitions: 3, Record: opaque(100, 10, fields)}
	first, second, counts := in.plan(30_001), in.plan(30_001), map[string]int{}
	in.generate(&first, func(r *kgo.Record) { counts[fmt.Sprint(r.Topic, r.Partition, len(r.Value))]++ })
	in.generate(&second, func(*kgo.Record) {})
	if first.checksum != second.checksum || first.records != 30_000 || len(counts) != 6 {
		t.Errorf("got %+v, then %+v, over %v", first, second, counts)
	}
	for partition, count := range counts {
		if count != 5000 {
			t.Errorf("%s has %d records", partition, count)
		}
	}
}

func TestTargetsAreJudgedAgainstTheBestPeer(t *testing.T) {
	r := Result{Medians: map[string]Sample{
		"Hark": medians([]Sample{{perSecond: 900, p99: 3}, {perSecond: 300, p99: 9}, {perSecond: 100, p99: 1}}),
		"slow": {perSecond: 100, p99: 8},
		"fast": {perSecond: 200, p99: 2.5},
	}}
	both := []string{"slow", "fast"}
	for want, target := range map[string]Target{
		"3.00×, met":                         {Metric: perSecond, Against: both[:1], Times: 2},
		"1.50×, **missed**":                  {Metric: perSecond, Against: both, Times: 2},
		"0.75×, **missed**":                  {Metric: perSecond, Base: 400, Times: 0.9},
		"1.20× (3 ms to 2.5 ms), **missed**": {Metric: p99, Against: both, Times: 1},
		"1.20× (3 ms to 2.5 ms), met":        {Metric: p99, Against: both, Times: 1, Slack: 1},
		"not measured":                       {Metric: perSecond, Against: []string{"slow", "void"}, Times: 1},
	} {
		target.Of = "Hark"
		if asked, got := r.judge(target); got != want {
			t.Errorf("%s: got %q, want %q", asked, got, want)
		}
	}
}

func TestEveryTargetCanBeJudged(t *testing.T) {
	var results []Result
	for _, row := range rows {
		sample, r := Sample{}, Result{row, map[string]Sample{}}
		for _, target := range row.Targets {
			sample[target.Metric] = 1
		}
		for _, c := range row.Contenders {
			r.Medians[c.Name] = sample
		}
		if text := table([]Result{r}); strings.Count(text, ", met")+strings.Count(text, "**missed**") != len(row.Targets) {
			t.Errorf("a target of %s names no contender:\n%s", row.Name, text)
		}
		r.Title += " <&>"
		results = append(results, r)
	}
	if err := xml.Unmarshal([]byte(chart(results)), new(struct{})); err != nil {
		t.Errorf("the chart is not well formed: %v", err)
	}
}
