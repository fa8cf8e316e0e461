// Package cluster gives end-to-end tests their real parts: Apache Kafka, Java
// programs and the hark binary. A part that is missing fails the test.
//
// It drives scripts/kafka and imports nothing from Hark. A package that uses it has
//
//	func TestMain(m *testing.M) { cluster.Main(m) }
package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Options describe a cluster. The zero value is one plain broker.
type Options struct {
	// Brokers is 1 or 3. They are numbered from 1.
	Brokers int
	// ZooKeeper is a connect string. With one, Kafka 3.9 runs in ZooKeeper mode.
	ZooKeeper string
	// Properties are "key=value" for every node, or "2:key=value" for one.
	Properties []string
	// Listeners are added to the plain one, as "NAME:PROTOCOL". The names
	// PLAINTEXT, INTERNAL and CONTROLLER are taken.
	Listeners []string
	// Host is the name that brokers advertise. The default is 127.0.0.1.
	Host string
	// Proxies are the addresses that brokers advertise for their plain
	// listener, in order. [Cluster.Listener] gives the ones to forward to.
	Proxies []string
	// SCRAM lists users, as "SCRAM-SHA-256=[name=ann,password=secret]".
	SCRAM []string
}

// A Cluster is a running Apache Kafka. It creates no topic by itself.
type Cluster struct {
	// Addr lists the plain listeners, as bootstrap.servers wants them.
	Addr string
	dir  string
}

// Shared returns the plain broker that tests share: the one at HARK_TEST_KAFKA,
// or else one that lasts as long as this test binary. Other runs may use it
// too, so take topics from [Cluster.Topic] and groups from [Name].
func Shared(t testing.TB) *Cluster {
	t.Helper()
	c, err := shared()
	Must(t, err)
	return &Cluster{Addr: c.Addr}
}

var shared = sync.OnceValues(func() (*Cluster, error) {
	if addr := os.Getenv("HARK_TEST_KAFKA"); addr != "" {
		return &Cluster{Addr: addr}, nil
	}
	return start(Options{})
})

// Start starts a cluster that lasts as long as the test.
func Start(t testing.TB, o Options) *Cluster {
	t.Helper()
	c, err := start(o)
	Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.logTails())
		}
		Must(t, c.stop())
	})
	return c
}

func start(o Options) (*Cluster, error) {
	dir, err := tempDir("kafka")
	if err != nil {
		return nil, err
	}
	// The script watches its owner, which covers a panic, a timeout and kill -9.
	args := []string{"start", dir, "--owner", strconv.Itoa(os.Getpid()), "--brokers", strconv.Itoa(max(o.Brokers, 1))}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	add("--zookeeper", o.ZooKeeper)
	add("--property", o.Properties...)
	add("--listener", o.Listeners...)
	add("--host", o.Host)
	add("--scram", o.SCRAM...)
	for i, proxy := range o.Proxies {
		add("--advertise", fmt.Sprint(i+1, ":", proxy))
	}
	addr, err := output(script(context.Background(), args...))
	if err != nil {
		return nil, err
	}
	return &Cluster{Addr: strings.TrimSpace(addr), dir: dir}, nil
}

func (c *Cluster) stop() error {
	if _, err := output(script(context.Background(), "stop", c.dir)); err != nil {
		return err
	}
	return os.RemoveAll(c.dir)
}

func (c *Cluster) logTails() string {
	var tails strings.Builder
	paths, _ := filepath.Glob(filepath.Join(c.dir, "?", "log"))
	for _, path := range paths {
		log, _ := os.ReadFile(path)
		fmt.Fprintf(&tails, "the end of %s:\n%s\n", path, tail(string(log)))
	}
	return tails.String()
}

// Listener returns the address of the named listener on each broker, in order.
func (c *Cluster) Listener(t testing.TB, name string) []string {
	t.Helper()
	addresses, err := os.ReadFile(filepath.Join(c.ownDir(t), name+".addresses"))
	Must(t, err)
	return strings.Fields(string(addresses))
}

// Kill ends a broker with SIGKILL.
func (c *Cluster) Kill(t testing.TB, broker int) {
	t.Helper()
	Output(t, script(t.Context(), "kill", c.ownDir(t), strconv.Itoa(broker)))
}

// Shutdown ends a broker cleanly, so that it hands over its partitions first.
func (c *Cluster) Shutdown(t testing.TB, broker int) {
	t.Helper()
	Output(t, script(t.Context(), "kill", c.ownDir(t), strconv.Itoa(broker), "TERM"))
}

// Restart starts a broker again with its data and ports, and waits for it.
func (c *Cluster) Restart(t testing.TB, broker int) {
	t.Helper()
	Output(t, script(t.Context(), "restart", c.ownDir(t), strconv.Itoa(broker)))
}

func (c *Cluster) ownDir(t testing.TB) string {
	t.Helper()
	if c.dir == "" {
		t.Fatal("the shared broker is not this test's to steer; use cluster.Start")
	}
	return c.dir
}

// Tool prepares one of Kafka's tools, such as "consumer-groups" or
// "console-consumer". The caller passes --bootstrap-server.
func Tool(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	return script(t.Context(), append([]string{"tool", name}, args...)...)
}

func script(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, Path("scripts", "kafka"), args...)
}
