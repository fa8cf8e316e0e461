package main

func init() {
	const at1000, atBest, peer = "Hark, concurrency 1,000", "Hark, concurrency 10,000", "parallel-consumer"
	in := &Input{Name: "keys", Records: 400_000, WarmUp: 40_000, Record: opaque(100, 12_500, noise)}
	parallel := []string{"io.confluent.parallelconsumer:parallel-consumer-core:0.5.3.3", "org.apache.kafka:kafka-clients:3.9.1"}
	rows = append(rows, Row{
		Name: "slow", Title: "10 ms handler by key, 100,000 keys", Input: in,
		Contenders: []Contender{
			{Name: at1000, Program: harkProgram("-by-key", "-latency=10ms", "-concurrency=1000")},
			{Name: atBest, Program: harkProgram("-by-key", "-latency=10ms", "-concurrency=10000")},
			{Name: peer, Program: javaProgram("Parallel", parallel, "-XX:+UseParallelGC", "1000")},
		},
		Targets: []Target{
			{Of: atBest, Metric: perSecond, Against: []string{peer}, Times: 2},
			{Of: at1000, Metric: perSecond, Base: 1000 / 0.010, Times: 0.9},
		},
	})
}
