package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// patience bounds one run. A contender that loses a record never ends by itself.
const patience = 3 * time.Minute

// A Trial is one run of one contender, built and with its input loaded.
type Trial struct {
	loaded
	bench *Bench
	line  []string
	env   []string
	weigh func([]byte) uint32
}

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

func (b *Bench) measure(ctx context.Context, row Row, c Contender, env []string) (_ Sample, err error) {
	t := Trial{bench: b, env: env, weigh: c.Weigh}
	if t.line, err = c.Program(ctx, b); err != nil {
		return nil, err
	}
	if in := cmp.Or(c.Input, row.Input); in != nil {
		if t.loaded, err = b.load(ctx, in); err != nil {
			return nil, err
		}
	}
	if b.profiles != "" {
		name := notInFileNames.ReplaceAllString(strings.ToLower(row.Name+" "+c.Name), "-")
		t.env = append([]string{"BENCH_PROFILE=" + filepath.Join(b.profiles, name+".prof")}, env...)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it did not finish in %v", patience))
	defer cancel()
	if row.Measure != nil {
		return row.Measure(ctx, t)
	}
	return throughput(ctx, t)
}

// launch starts the contender in a new group, with a set of topics to read.
func (t Trial) launch(ctx context.Context, set topicSet) (*process, error) {
	return launch(ctx, t.line, t.weigh, append([]string{
		"BENCH_BROKERS=" + t.bench.brokers,
		"BENCH_GROUP=bench-" + rand.Text(),
		"BENCH_TOPIC=" + strings.Join(set.topics, ","),
		fmt.Sprint("BENCH_PARTITIONS=", set.partitions),
		fmt.Sprint("BENCH_RECORDS=", set.records),
		"BENCH_WARM_TOPIC=" + strings.Join(t.warmUp.topics, ","),
		fmt.Sprint("BENCH_WARM_RECORDS=", t.warmUp.records),
	}, t.env...))
}

// read has the contender read a set of topics, and returns it stopped.
func (t Trial) read(ctx context.Context, set topicSet) (*process, error) {
	p, err := t.launch(ctx, set)
	if err != nil {
		return nil, err
	}
	return p, p.stop(p.awaitAll(&set))
}

// throughput leaves the warm-up out by the contender's own start mark. One that
// prints none runs again on the warm-up topics alone, and that is subtracted.
func throughput(ctx context.Context, t Trial) (Sample, error) {
	p, err := t.read(ctx, t.measured)
	if err != nil {
		return nil, err
	}
	from, to := p.start, p.end
	if !p.started {
		if t.warmUp.records == 0 {
			return nil, errors.New("it printed no start mark, and its input has no WarmUp to subtract")
		}
		warm, err := t.read(ctx, t.warmUp)
		if err != nil {
			return nil, err
		}
		from = warm.end
	}
	records, cpu, wall := float64(to.records-from.records), (to.cpu - from.cpu).Seconds(), (to.wall - from.wall).Seconds()
	if records <= 0 || cpu <= 0 || wall <= 0 {
		return nil, errors.New("the run took no longer than its warm-up; it needs more records")
	}
	return Sample{
		perCPUSecond: records / cpu, cpuPerRecord: cpu * 1e6 / records,
		perSecond: records / wall, peakMemory: p.peak,
	}, nil
}
