package main

import "slices"

func init() {
	const scraped = "Hark, scraped twice a second"
	empty := rows[slices.IndexFunc(rows, func(row Row) bool { return row.Name == "empty-100" })]
	rows = append(rows, Row{
		Name: "metrics", Title: "Empty Go handler with metrics, 100 B", Input: empty.Input,
		Contenders: []Contender{
			{Name: scraped, Program: goProgram("bench/contenders/metrics")},
			{Name: harkByPartition, Program: harkProgram()},
		},
		Targets: []Target{{Of: scraped, Metric: cpuPerRecord, Against: []string{harkByPartition}, Times: 1.05}},
	})
}
