package probe

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A visit is one connection to one address, and one request for the brokers.
type visit struct {
	address string
	brokers []kmsg.MetadataResponseBroker
	err     error
	tls     atomic.Pointer[tls.ConnectionState]
}

func (v *visit) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, conn net.Conn, err error) {
	if secured, ok := conn.(*tls.Conn); ok && err == nil {
		v.tls.Store(new(secured.ConnectionState()))
	}
}

// visitAll gives each address a client of its own, since a shared one would
// hide a failure by moving on to the next.
func (c *cluster) visitAll(ctx context.Context, addresses []string) []*visit {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	visits := make([]*visit, len(addresses))
	var wg sync.WaitGroup
	for i, address := range addresses {
		v := &visit{address: address}
		visits[i] = v
		wg.Go(func() { v.err = v.run(ctx, c.options) })
	}
	wg.Wait()
	return visits
}

func (v *visit) run(ctx context.Context, options []kgo.Opt) error {
	client, err := kgo.NewClient(append(slices.Clone(options), kgo.SeedBrokers(v.address), kgo.WithHooks(v), kgo.DisableClientMetrics())...)
	if err != nil {
		return err
	}
	defer client.Close()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // none, where nil means all
	response, err := request.RequestWith(ctx, client.SeedBrokers()[0])
	if err == nil {
		v.brokers = response.Brokers
	}
	return err
}

// tryBrokers reports whether a bootstrap address and all that it advertises answered.
func (c *cluster) tryBrokers(ctx context.Context) bool {
	var reached *visit
	var results []Result
	for _, v := range c.visitAll(ctx, c.properties.Brokers()) {
		subject := "bootstrap " + v.address
		if v.err != nil {
			results = append(results, failed(subject, v.err))
			continue
		}
		reached = v
		results = append(results, Result{Verdict: Passed, Subject: subject, Detail: "a cluster of " + Count(len(v.brokers), "broker")})
	}
	c.tolerate(results)
	if reached == nil {
		return false
	}
	c.reportSecurity(reached)

	var advertised []string
	for _, broker := range reached.brokers {
		advertised = append(advertised, net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))))
	}
	all := true
	for i, v := range c.visitAll(ctx, advertised) {
		result := Result{Verdict: Passed, Subject: fmt.Sprint("broker ", reached.brokers[i].NodeID), Detail: v.address}
		if v.err != nil {
			all = false
			result = failed(result.Subject, v.err)
			result.Cause = fmt.Sprintf("the broker advertises %s, which cannot be reached as %s was; "+
				"correct its advertised.listeners, or open the way to it (%s)", v.address, reached.address, result.Cause)
		}
		c.report(result)
	}
	return all
}

func (c *cluster) reportSecurity(v *visit) {
	if state := v.tls.Load(); state != nil {
		expiry := state.PeerCertificates[0].NotAfter.Format(time.DateOnly)
		c.report(Result{Verdict: Passed, Subject: "TLS", Detail: tls.VersionName(state.Version) + "; the broker's certificate lasts until " + expiry})
	}
	if protocol := c.properties.Get("security.protocol"); protocol == "SASL_SSL" || protocol == "SASL_PLAINTEXT" {
		c.report(Result{Verdict: Passed, Subject: "login", Detail: c.properties.Get("sasl.mechanism")})
	}
}

// Count writes "1 broker" or "2 brokers".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
