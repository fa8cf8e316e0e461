package main

import (
	"context"
	"path/filepath"
	"syscall"
	"time"
)

var (
	firstRecord = Metric{"start to first record", "ms", false}
	idleMemory  = Metric{"idle memory", "MiB", false}
)

func init() {
	rows = append(rows, Row{
		Name: "start", Title: "Start, one record, then idle", Measure: measureStart,
		Input: &Input{Name: "one", Records: 1, Partitions: 1, Record: opaque(100, 1, noise)},
		Contenders: []Contender{
			{Name: harkByPartition, Program: harkProgram()},
			{Name: javaClient, Program: javaProgram("Empty", nil, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms8m")},
		},
		Targets: []Target{
			{Of: harkByPartition, Metric: firstRecord, Against: []string{javaClient}, Times: 0.2},
			{Of: harkByPartition, Metric: idleMemory, Against: []string{javaClient}, Times: 0.2},
		},
	})
}

func measureStart(ctx context.Context, t Trial) (Sample, error) {
	cache := filepath.Join(t.bench.scratch, "start.aot")
	t.env = []string{"JAVA_TOOL_OPTIONS=-XX:AOTCacheOutput=" + cache}
	if err := rehearse(ctx, t); err != nil {
		return nil, err
	}
	t.env = []string{"JAVA_TOOL_OPTIONS=-XX:AOTMode=on -XX:AOTCache=" + cache}
	p, err := t.launch(ctx, t.measured)
	if err != nil {
		return nil, err
	}
	if err = p.awaitAll(&t.measured); err == nil {
		err = sleep(ctx, 2*time.Second)
	}
	idle := p.usage().resident
	err = p.stop(err)
	return Sample{firstRecord: p.end.wall.Seconds() * 1000, idleMemory: idle, peakMemory: p.peak}, err
}

// rehearse runs the contender once and lets it exit. That fills the page cache,
// and a JVM saves its loaded and linked classes for a quicker start.
func rehearse(ctx context.Context, t Trial) error {
	p, err := t.launch(ctx, t.measured)
	if err != nil {
		return err
	}
	if err = p.awaitAll(&t.measured); err == nil {
		err = p.cmd.Process.Signal(syscall.SIGTERM)
	}
	for err == nil && p.lines.Scan() {
		continue // The output ends when the process does.
	}
	return p.stop(err)
}
