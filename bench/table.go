package main

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// format rounds to three digits, which is more than repeated runs agree on.
func (m Metric) format(value float64) string {
	if value >= 100 {
		step := math.Pow(10, math.Floor(math.Log10(value))-2)
		return strings.TrimSpace(humanize.Comma(int64(math.Round(value/step)*step)) + " " + m.Unit)
	}
	return strings.TrimSpace(fmt.Sprintf("%.3g %s", value, m.Unit))
}

// judge says what a target asks and how the result compares. A target whose
// peers did not all run is not judged.
func (r Result) judge(t Target) (asked, got string) {
	value, measured := r.Medians[t.Of][t.Metric]
	base, rival := t.Base, t.Metric.format(t.Base)
	for i, name := range t.Against {
		theirs, ok := r.Medians[name][t.Metric]
		measured = measured && ok
		if i == 0 || (theirs > base) == t.Metric.HigherIsBetter {
			base, rival = theirs, name
		}
	}
	bound := t.Times*base + t.Slack
	sign, met := "≤", value <= bound
	if t.Metric.HigherIsBetter {
		sign, met = "≥", value >= bound
	}
	asked = fmt.Sprintf("%s %s %g× %s", t.Metric.Name, sign, t.Times, rival)
	got = fmt.Sprintf("%.2f×", value/base)
	if t.Slack != 0 {
		asked += " + " + t.Metric.format(t.Slack)
	}
	if t.Slack != 0 || !inColumns(t.Metric) {
		got += fmt.Sprintf(" (%s to %s)", t.Metric.format(value), t.Metric.format(base))
	}
	switch {
	case !measured:
		return asked, "not measured"
	case met:
		return asked, got + ", met"
	default:
		return asked, got + ", **missed**"
	}
}

func inColumns(m Metric) bool { return m == perCPUSecond || m == perSecond || m == peakMemory }

// table returns the results as Markdown that also lines up in a terminal.
func table(results []Result) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	line := func(cells ...string) { fmt.Fprintf(w, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	line("Workload", "Contender", "Records/CPU-s", "Records/s", "Peak memory", "Target", "Result")
	line("---", "---", "--:", "--:", "--:", "---", "---")
	for _, r := range results {
		title := r.Title
		for _, c := range r.Contenders {
			cells := append([]string{title, c.Name}, r.cells(c)...)
			title = ""
			judged := false
			for _, t := range r.Targets {
				if t.Of == c.Name {
					asked, got := r.judge(t)
					line(append(cells, asked, got)...)
					clear(cells)
					judged = true
				}
			}
			if !judged {
				line(append(cells, "", "")...)
			}
		}
	}
	w.Flush()
	return text.String()
}

func (r Result) cells(c Contender) []string {
	sample, ok := r.Medians[c.Name]
	if !ok {
		return []string{"void", "", ""}
	}
	var cells [3]string
	for i, metric := range []Metric{perCPUSecond, perSecond, peakMemory} {
		if value, ok := sample[metric]; ok {
			cells[i] = metric.format(value)
		}
	}
	return cells[:]
}
