package main

import "github.com/twmb/franz-go/pkg/kgo"

const (
	harkByPartition = "Hark"
	harkByKey       = "Hark, by key"
	franzLoop       = "franz-go loop"
	javaClient      = "Java client"
)

func harkProgram(args ...string) Program { return goProgram("bench/contenders/hark", args...) }

func init() {
	rows = append(rows,
		emptyRow("empty-100", "Empty Go handler, 100 B", &Input{
			Name: "100b", Records: 6_000_000, WarmUp: 500_000, Record: opaque(100, 1250, noise),
		}),
		emptyRow("empty-1k", "Empty Go handler, 1 KB in lz4", &Input{
			Name: "1kb", Records: 1_200_000, WarmUp: 100_000, Record: opaque(1000, 1250, fields),
			Codec: kgo.Lz4Compression(),
		}),
	)
}

func emptyRow(name, title string, in *Input) Row {
	const confluent, watermill = "confluent-kafka-go", "Watermill"
	return Row{
		Name: name, Title: title, Input: in,
		Contenders: []Contender{
			{Name: harkByPartition, Program: harkProgram()},
			{Name: harkByKey, Program: harkProgram("-by-key")},
			{Name: franzLoop, Program: goProgram("bench/contenders/franz")},
			{Name: javaClient, Program: javaProgram("Empty", nil, throughputJVM...)},
			{Name: confluent, Program: cgoProgram("bench/contenders/confluent"), Input: in.sized(1_200_000, 100_000)},
			{Name: watermill, Program: goProgram("bench/contenders/watermill"), Input: in.sized(500_000, 100_000)},
		},
		Targets: []Target{
			{Of: harkByPartition, Metric: perCPUSecond, Against: []string{javaClient}, Times: 1},
			{Of: harkByPartition, Metric: perCPUSecond, Against: []string{confluent, watermill}, Times: 2},
			{Of: harkByPartition, Metric: cpuPerRecord, Against: []string{franzLoop}, Times: 1.25},
			{Of: harkByKey, Metric: cpuPerRecord, Against: []string{franzLoop}, Times: 2},
		},
	}
}
