package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The setting `memory`, in MiB, bounds buffered records. When they fill it,
// resident memory may be three times that: Go lets its heap double between collections.
const memorySetting, memoryFactor = 128, 3

func init() { rows = append(rows, scaleRow(), stalledRow(), scaleOutRow()) }

// scaleRow orders by key, where Hark keeps the most state.
func scaleRow() Row {
	const base = "Hark, 8 partitions, 10,000 keys"
	row := Row{Name: "scale", Title: "Ten times as much, by key, 100 B in snappy"}
	for _, c := range []struct {
		name                              string
		records, topics, partitions, keys int
	}{
		{base, 1_000_000, 1, 8, 10_000},
		{"Hark, 10× the partitions", 1_000_000, 1, 80, 10_000},
		{"Hark, 10× the keys", 1_000_000, 1, 8, 100_000},
		{"Hark, 10× the lag", 10_000_000, 1, 8, 10_000},
		{"Hark, 10× the listeners", 1_000_000, 10, 8, 10_000},
	} {
		row.Contenders = append(row.Contenders, Contender{Name: c.name, Program: harkProgram("-by-key"), Input: &Input{
			Name: "scale", Records: c.records, WarmUp: 200_000, Topics: c.topics, Partitions: c.partitions,
			Codec: kgo.SnappyCompression(), Record: opaque(100, c.keys/c.topics/c.partitions, fields),
		}})
		if c.name != base {
			row.Targets = append(row.Targets,
				Target{Of: c.name, Metric: cpuPerRecord, Against: []string{base}, Times: 1.3},
				Target{Of: c.name, Metric: peakMemory, Base: memorySetting, Times: 1})
		}
	}
	return row
}

func stalledRow() Row {
	row := Row{
		Name: "stalled", Title: "2 GB of lag and a stalled handler", Measure: measureStalled,
		Contenders: []Contender{
			{Name: "Hark, incompressible", Program: harkProgram("-stall"), Input: &Input{
				Name: "noise", Records: 2_000_000, Record: opaque(1000, 1250, noise), BatchBytes: 1_000_000,
			}},
			{Name: "Hark, 1,000 to 1 in zstd", Program: harkProgram("-stall"), Input: &Input{
				Name: "zeros", Records: 64_000, Record: opaque(32_000, 1250, zeros), BatchBytes: 1_000_000,
				Codec: kgo.ZstdCompression(),
			}},
		},
	}
	for _, c := range row.Contenders {
		row.Targets = append(row.Targets, Target{Of: c.Name, Metric: peakMemory, Base: memorySetting, Times: memoryFactor})
	}
	return row
}

// measureStalled watches from the first call until the peak has stopped rising.
func measureStalled(ctx context.Context, t Trial) (Sample, error) {
	p, err := t.launch(ctx, t.measured)
	if err != nil {
		return nil, err
	}
	err = p.await(func() bool { return p.figures["stalled"] > 0 })
	for before := 0.0; err == nil && p.usage().peak > before+1; {
		before = p.usage().peak
		err = sleep(ctx, 3*time.Second)
	}
	if err == nil && p.usage().resident == 0 {
		err = errors.New("it ended while its handler was stalled")
	}
	err = p.stop(err)
	return Sample{peakMemory: p.peak}, err
}

func scaleOutRow() Row {
	const one, four = "Hark, one process", "Hark, four processes"
	copies := func(n string) Program {
		return func(ctx context.Context, b *Bench) ([]string, error) {
			line, err := harkProgram("-by-key", "-latency=10ms", "-each")(ctx, b)
			return append([]string{"sh", "-c", `for i in $(seq "$0"); do "$@" & done; wait`, n}, line...), err
		}
	}
	in := &Input{Name: "keys", Records: 240_000, Record: opaque(100, 12_500, noise)}
	return Row{
		Name: "scale-out", Title: "10 ms handler by key, 64 calls at once in each process", Input: in, Measure: measureMidway,
		Contenders: []Contender{{Name: four, Program: copies("4")}, {Name: one, Program: copies("1"), Input: in.sized(20_000, 0)}},
		Targets:    []Target{{Of: four, Metric: perSecond, Against: []string{one}, Times: 3.5}},
	}
}

// measureMidway leaves out the start, where the group is still forming, and the end,
// where some partitions have run dry.
func measureMidway(ctx context.Context, t Trial) (Sample, error) {
	p, err := t.launch(ctx, t.measured)
	if err != nil {
		return nil, err
	}
	var marks [2]mark
	for i, tenths := range []int{4, 7} {
		err = cmp.Or(err, p.await(func() bool { return p.records >= t.measured.records*tenths/10 }))
		marks[i] = p.mark(p.records)
	}
	err = p.stop(cmp.Or(err, p.awaitAll(&t.measured)))
	return Sample{perSecond: float64(marks[1].records-marks[0].records) / (marks[1].wall - marks[0].wall).Seconds()}, err
}
