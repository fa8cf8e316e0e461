package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
)

// rows holds the table's rows. Each row_*.go file adds its own, in the order of
// the files' names.
var rows []Row

// A Row is one workload.
type Row struct {
	Name       string // for -rows
	Title      string
	Input      *Input
	Contenders []Contender
	// Targets must not be empty: the chart shows the first one's metric.
	Targets []Target
	// Setup, if set, starts what the contenders need and returns more of their
	// environment. It runs before the inputs are generated. Its context ends with the row.
	Setup func(context.Context, *Bench) (env []string, err error)
	// Measure replaces the usual measurement, which is of reading the whole input.
	Measure func(context.Context, Trial) (Sample, error)
}

// A Contender is one program with one set of settings.
type Contender struct {
	// Name starts with "Hark" for Hark.
	Name    string
	Program Program
	// Input replaces the row's: a slow peer gets less of the same.
	Input *Input
	// Weigh is for a program that prints each record as a line, and no marks.
	// It returns the weight that the input gave the line's record.
	Weigh func(line []byte) uint32
}

// A Metric is something that a run measures.
type Metric struct {
	Name, Unit     string
	HigherIsBetter bool
}

var (
	perCPUSecond = Metric{"records a CPU-second", "", true}
	cpuPerRecord = Metric{"CPU a record", "µs", false}
	perSecond    = Metric{"records a second", "", true}
	peakMemory   = Metric{"peak memory", "MiB", false}
)

// A Sample is what one run measured, or the medians of several.
type Sample map[Metric]float64

// A Target bounds one contender's metric by Times the best of the contenders in
// Against, plus Slack. With no Against, the bound is Times the fixed Base.
type Target struct {
	Of           string
	Metric       Metric
	Against      []string
	Base         float64
	Times, Slack float64
}

// A Result holds a row's medians by contender. A void one has none.
type Result struct {
	Row
	Medians map[string]Sample
}

// chosen returns the rows, cut down to what the flags ask for.
func (b *Bench) chosen() (chosen []Row) {
	for _, row := range rows {
		row.Contenders = slices.DeleteFunc(slices.Clone(row.Contenders), func(c Contender) bool {
			return !b.contenders.MatchString(c.Name)
		})
		if b.rows.MatchString(row.Name) && len(row.Contenders) > 0 {
			chosen = append(chosen, row)
		}
	}
	return chosen
}

// measureRow takes the contenders in turn, so that a change in the machine's
// load falls on all of them. One failed run voids its contender.
func (b *Bench) measureRow(ctx context.Context, row Row) (result Result, voided error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result = Result{row, map[string]Sample{}}
	var env []string
	if row.Setup != nil {
		var err error
		if env, err = row.Setup(ctx, b); err != nil {
			return result, fmt.Errorf("%s: %w", row.Name, err)
		}
	}
	samples := map[string][]Sample{}
	for run := range b.runs {
		for _, c := range row.Contenders {
			if len(samples[c.Name]) < run || ctx.Err() != nil {
				continue
			}
			sample, err := b.measure(ctx, row, c, env)
			if err != nil {
				err = fmt.Errorf("%s, %s: void: %w", row.Name, c.Name, err)
				log.Print(err)
				voided = errors.Join(voided, err)
				continue
			}
			shown := row.Targets[0].Metric
			log.Printf("%s, %s: %s %s", row.Name, c.Name, shown.Name, shown.format(sample[shown]))
			if samples[c.Name] = append(samples[c.Name], sample); len(samples[c.Name]) == b.runs {
				result.Medians[c.Name] = medians(samples[c.Name])
			}
		}
	}
	return result, voided
}

func medians(samples []Sample) Sample {
	middle := Sample{}
	for metric := range samples[0] {
		var values []float64
		for _, sample := range samples {
			values = append(values, sample[metric])
		}
		slices.Sort(values)
		middle[metric] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return middle
}
