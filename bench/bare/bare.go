// Package bare is the loop that a user of franz-go would write, for the
// contenders that are built on it.
package bare

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/bench/meter"
)

// Loop gives handle each partition's share of each fetch, having sent the records
// to BENCH_OUTPUT if that is set. Autocommit covers only the polls before the
// latest, so it commits after processing.
func Loop(ctx context.Context, pass *meter.Pass, handle func([]*kgo.Record)) error {
	options := []kgo.Opt{
		kgo.SeedBrokers(pass.Brokers), kgo.ConsumerGroup(pass.Group), kgo.ConsumeTopics(pass.Topics...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.AutoCommitInterval(100 * time.Millisecond),
		kgo.FetchMaxPartitionBytes(4 << 20), // Less CPU a record than the default, for more memory.
		kgo.ProducerBatchCompression(kgo.NoCompression()),
	}
	if ca := os.Getenv("BENCH_CA"); ca != "" {
		certificate, err := os.ReadFile(ca)
		if err != nil {
			return err
		}
		secure := &tls.Config{RootCAs: x509.NewCertPool()}
		secure.RootCAs.AppendCertsFromPEM(certificate)
		options = append(options, kgo.DialTLSConfig(secure))
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}
	defer client.Close()
	for output := os.Getenv("BENCH_OUTPUT"); err == nil; {
		fetches := client.PollFetches(ctx)
		if err = fetches.Err(); err == nil && output != "" {
			err = forward(ctx, client, fetches, output)
		}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) { handle(p.Records) })
	}
	return err
}

func forward(ctx context.Context, client *kgo.Client, fetches kgo.Fetches, topic string) error {
	sent := kgo.AbortingFirstErrPromise(client)
	for r := range fetches.RecordsAll() {
		client.Produce(ctx, &kgo.Record{Topic: topic, Key: r.Key, Value: r.Value}, sent.Promise())
	}
	return cmp.Or(client.Flush(ctx), sent.Err())
}
