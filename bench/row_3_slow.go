package main

func init() {
	const (
		at1000, atBest    = "Hark, concurrency 1,000", "Hark, concurrency 10,000"
		peer600, peer1000 = "parallel-consumer, 600", "parallel-consumer, 1,000"
	)
	in := &Input{Name: "keys", Records: 400_000, WarmUp: 40_000, Record: opaque(100, 12_500, noise)}
	less := in.sized(160_000, 20_000)
	rows = append(rows, Row{
		Name: "slow", Title: "10 ms handler by key, 100,000 keys", Input: in,
		Contenders: []Contender{
			{Name: at1000, Program: harkProgram("-by-key", "-latency=10ms", "-concurrency=1000")},
			{Name: atBest, Program: harkProgram("-by-key", "-latency=10ms", "-concurrency=10000")},
			// It runs out of CPU in this range, and slows down with more threads.
			{Name: peer600, Program: parallelConsumer("600"), Input: less},
			{Name: peer1000, Program: parallelConsumer("1000"), Input: less},
		},
		Targets: []Target{
			{Of: atBest, Metric: perSecond, Against: []string{peer600, peer1000}, Times: 2},
			{Of: at1000, Metric: perSecond, Base: 1000 / 0.010, Times: 0.9},
		},
	})
}

func parallelConsumer(concurrency string) Program {
	return javaProgram("Parallel",
		[]string{"io.confluent.parallelconsumer:parallel-consumer-core:0.5.3.3", "org.apache.kafka:kafka-clients:3.9.2"},
		"-XX:+UseParallelGC", "-Xms1g", "-Xmn512m", "-XX:+AlwaysPreTouch", "-Dwarm.seconds=10", concurrency)
}
