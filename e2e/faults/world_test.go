package faults

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testpki"
)

const sessionTimeout = 6 * time.Second

// A world is what all rounds share. Consumers reach the brokers through proxies that
// demand a client certificate; the campaign itself goes round them.
type world struct {
	*cluster.Cluster
	brokers []*proxy
	direct  []string
	admin   *kadm.Client

	registry      *harktest.Registry
	registryProxy *proxy

	bitten sync.Map // the bites that have been seen

	secrets string // a folder with ca.pem, and a link "current" to the client's pair
	server  *testpki.Pair
	clients *testpki.Pair // the authority of the client's current pair
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{registry: harktest.NewRegistry(t), registryProxy: newProxy(t), secrets: t.TempDir()}
	options := cluster.Options{Brokers: 3, Listeners: []string{"DIRECT:PLAINTEXT"}, Properties: []string{
		fmt.Sprint("group.consumer.session.timeout.ms=", sessionTimeout.Milliseconds()),
		"group.consumer.heartbeat.interval.ms=500",
		"transaction.abort.timed.out.transaction.cleanup.interval.ms=2000",
		"leader.imbalance.check.interval.seconds=20",
	}}
	for range options.Brokers {
		p := newProxy(t)
		w.brokers, options.Proxies = append(w.brokers, p), append(options.Proxies, p.addr())
	}
	w.Cluster = cluster.Start(t, options)
	w.direct = w.Listener(t, "DIRECT")
	w.admin = kadm.NewClient(w.client(t))

	authority := testpki.Authority(t, "brokers")
	w.server = authority.Issue(t, "broker", testpki.Loopback)
	must(t, os.WriteFile(filepath.Join(w.secrets, "ca.pem"), []byte(authority.CertificatePEM), 0o600))
	w.renewCertificate(t)
	for i, target := range w.Listener(t, "PLAINTEXT") {
		go w.brokers[i].serve(target)
	}
	go w.registryProxy.serve(strings.TrimPrefix(w.registry.URL(), "http://"))
	return w
}

func (w *world) client(t *testing.T, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(w.direct...), kgo.MetadataMinAge(500*time.Millisecond))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// renewCertificate swaps a link to a new client certificate, as Kubernetes does. For a
// while both are accepted, and then only the new one.
func (w *world) renewCertificate(t *testing.T) {
	t.Helper()
	authority := testpki.Authority(t, "clients")
	pair, both := authority.Issue(t, "hark"), w.server.Server(authority)
	if w.clients != nil {
		both.ClientCAs.AddCert(w.clients.Certificate)
	}
	w.clients = authority
	for _, p := range w.brokers {
		p.tls.Store(both)
	}
	folder := filepath.Join(w.secrets, rand.Text()) // it outlives the round
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, "cert.pem"), []byte(pair.CertificatePEM), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "key.pem"), []byte(pair.KeyPEM), 0o600))
	must(t, os.Symlink(folder, filepath.Join(w.secrets, "next")))
	must(t, os.Rename(filepath.Join(w.secrets, "next"), filepath.Join(w.secrets, "current")))
	time.Sleep(2 * time.Second)
	for _, p := range w.brokers {
		p.tls.Store(w.server.Server(authority))
		p.cut()
	}
}

// insist repeats a step until the cluster, which may be recovering, lets it succeed.
func insist(t *testing.T, what string, step func(context.Context) error) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		err := step(ctx)
		cancel()
		if err == nil {
			return
		}
		if time.Now().After(deadline) || t.Context().Err() != nil {
			t.Fatalf("%s: %v", what, err)
		}
		time.Sleep(250 * time.Millisecond)
	}
}

// awaitReplicas waits until every replica of every partition is in sync.
func (w *world) awaitReplicas(t *testing.T) {
	t.Helper()
	insist(t, "waiting for replicas", func(ctx context.Context) error {
		topics, err := w.admin.ListTopicsWithInternal(ctx)
		topics.EachPartition(func(p kadm.PartitionDetail) {
			if len(p.ISR) < len(p.Replicas) {
				err = fmt.Errorf("%s/%d has only %v in sync", p.Topic, p.Partition, p.ISR)
			}
		})
		return err
	})
}
