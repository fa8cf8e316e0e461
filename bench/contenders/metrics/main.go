// Command metrics runs an empty Go handler with Hark's HTTP server, and scrapes
// that far more often than Prometheus would. The scraper's CPU counts against it.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/admin"
	"github.com/hark/hark/bench/meter"
	"github.com/hark/hark/config"
)

const scrapeInterval = 500 * time.Millisecond

func main() { meter.Main(consume) }

func consume(ctx context.Context, pass *meter.Pass) error {
	properties, err := config.NewProperties(map[string]string{"bootstrap.servers": pass.Brokers})
	if err != nil {
		return err
	}
	rt := hark.NewRuntime(&config.Config{Kafka: properties}, hark.Options{})
	defer rt.Close()
	server, err := admin.Listen("127.0.0.1:0", rt, admin.Options{Token: rand.Text()})
	if err != nil {
		return err
	}
	defer server.Close()

	tally := pass.Tallies[0]
	err = rt.Start(hark.Listener{Topics: pass.Topics, Group: pass.Group, Handler: hark.Handle(func(_ context.Context, r hark.Record[[]byte]) error {
		tally.See(r.Partition, meter.Weigh(r.Key, r.Value))
		return nil
	})})
	for err == nil {
		select {
		case <-time.After(scrapeInterval):
			err = scrape("http://" + server.Addr() + "/metrics")
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

func scrape(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(err, fmt.Errorf("the scrape failed, with %s", response.Status))
	}
	return nil
}
