package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/bench/meter"
)

var p99 = Metric{"p99 delay", "ms", false}

func init() {
	rows = append(rows, Row{
		Name: "delay", Title: "Produce to handler, 1,000 a second", Measure: measureDelay,
		Contenders: []Contender{
			{Name: harkByPartition, Program: harkProgram("-delays")},
			{Name: franzLoop, Program: goProgram("bench/contenders/franz", "-delays")},
		},
		Targets: []Target{{Of: harkByPartition, Metric: p99, Against: []string{franzLoop}, Times: 1, Slack: 1}},
	})
}

// measureDelay produces to a new topic while the contender reads it.
func measureDelay(ctx context.Context, t Trial) (_ Sample, err error) {
	in := &Input{Name: "live-" + rand.Text(), Record: opaque(100, 1250, noise)}
	set := in.plan(max(5000/t.bench.divisor, 2000))
	client, err := t.bench.producer(in, 0)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if _, err := create(ctx, client, set); err != nil {
		return nil, err
	}
	defer func() {
		_, deleteErr := kadm.NewClient(client).DeleteTopic(context.WithoutCancel(ctx), set.topics[0])
		err = errors.Join(err, deleteErr)
	}()
	var records []*kgo.Record
	in.generate(&set, func(r *kgo.Record) { records = append(records, r) })
	seeded().Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })

	p, err := t.launch(ctx, set)
	if err != nil {
		return nil, err
	}
	if err := p.awaitStart(); err != nil {
		return nil, p.stop(err)
	}
	promise, began := kgo.AbortingFirstErrPromise(client), time.Now()
	for i, r := range records {
		time.Sleep(time.Until(began.Add(time.Duration(i) * time.Millisecond)))
		meter.Stamp(r.Value)
		client.Produce(ctx, r, promise.Promise())
	}
	if err = cmp.Or(client.Flush(ctx), promise.Err()); err == nil {
		err = p.awaitAll(&set)
	}
	err = p.stop(err)
	return Sample{p99: p.figures["p99"], peakMemory: p.peak}, err
}
