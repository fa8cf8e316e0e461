package config

import (
	"cmp"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"
	"time"
)

var zooKeeperSection = section{
	title: "ZooKeeper", connection: true,
	intro: "For clusters before Kafka 4. The `hark` command and the R package read these; the Go library does not link ZooKeeper.",
	properties: []property{
		{
			name: "zookeeper.connect", kind: kind{"`host:port,.../chroot`", parseConnect},
			doc: "Finds the brokers, unless `bootstrap.servers` is set beside or above it, " +
				"and gives a group the offsets it kept there. The port defaults to 2181.",
		},
		{name: "zookeeper.connection.timeout.ms", kind: atLeast(1), unset: "18000", doc: "How long to keep trying ZooKeeper."},
	},
}

// ZooKeeper is an ensemble that knows the brokers, and the offsets of old groups.
type ZooKeeper struct {
	// Servers holds host:port addresses. It is empty without zookeeper.connect.
	Servers []string
	// Chroot is "" or a path such as "/kafka".
	Chroot  string
	Timeout time.Duration
	// FindsBrokers says that the brokers are to be looked up in it.
	FindsBrokers bool
}

// ZooKeeper returns what the zookeeper.* properties say.
func (p Properties) ZooKeeper() ZooKeeper {
	connect := p.Get("zookeeper.connect")
	if connect == "" {
		return ZooKeeper{}
	}
	servers, chroot := cutChroot(connect)
	timeout, _ := p.millis("zookeeper.connection.timeout.ms")
	z := ZooKeeper{Servers: split(servers), Chroot: chroot, Timeout: cmp.Or(timeout, 18*time.Second)}
	// Brokers from a weaker source, such as the platform's, may be another cluster's.
	for _, l := range slices.Backward(p.stack.layers) {
		if _, named := l["bootstrap.servers"]; named {
			break
		}
		if _, z.FindsBrokers = l["zookeeper.connect"]; z.FindsBrokers {
			break
		}
	}
	return z
}

// checkZooKeeper keeps a client from going to the default broker when nobody has
// looked up the real ones.
func (p Properties) checkZooKeeper() error {
	if !p.ZooKeeper().FindsBrokers {
		return nil
	}
	return p.errorf("zookeeper.connect", "finds brokers only in the hark command's flags, in hark.conf and in R; set bootstrap.servers here")
}

func cutChroot(connect string) (servers, chroot string) {
	servers, chroot, _ = strings.Cut(connect, "/")
	return servers, strings.TrimSuffix(path.Clean("/"+chroot), "/")
}

func parseConnect(value string) (string, error) {
	list, chroot := cutChroot(value)
	servers := split(list)
	valid := len(servers) > 0 && !strings.ContainsAny(chroot, ",:")
	for i, server := range servers {
		if _, _, err := net.SplitHostPort(server); err != nil {
			server += ":2181"
		}
		var err error
		servers[i], err = parseBroker(server)
		valid = valid && err == nil
	}
	if !valid {
		return "", fmt.Errorf("%s is not a connect string such as h1:2181,h2:2181/chroot; the chroot comes once, at the end", quoted(value))
	}
	return strings.Join(servers, ",") + chroot, nil
}
