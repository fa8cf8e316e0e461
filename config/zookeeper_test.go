package config

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestZooKeeperConnectStrings(t *testing.T) {
	for connect, want := range map[string]ZooKeeper{
		"zk":                     {Servers: []string{"zk:2181"}},
		"h1:2182, h2/kafka/old/": {Servers: []string{"h1:2182", "h2:2181"}, Chroot: "/kafka/old"},
		"[::1]/":                 {Servers: []string{"[::1]:2181"}},
	} {
		want.Timeout, want.FindsBrokers = 18*time.Second, true
		p, err := NewProperties(map[string]string{"zookeeper.connect": connect})
		if got := p.ZooKeeper(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v; want %+v", connect, got, err, want)
		}
	}
	for _, connect := range []string{"/kafka", "h1/kafka,h2/kafka", "h1:port", "h1 h2"} {
		if _, err := NewProperties(map[string]string{"zookeeper.connect": connect}); err == nil {
			t.Errorf("%q was accepted", connect)
		}
	}
}

func TestTheStrongerAddressDecidesWhoFindsBrokers(t *testing.T) {
	ensemble, _ := NewProperties(map[string]string{"zookeeper.connect": "zk"})
	brokers, _ := NewProperties(map[string]string{"bootstrap.servers": "kafka"})
	if _, err := ensemble.With(brokers).ClientOptions(); err != nil {
		t.Errorf("with brokers above ZooKeeper: %v", err)
	}
	if _, err := brokers.With(ensemble).ClientOptions(); err == nil || !strings.Contains(err.Error(), "set bootstrap.servers") {
		t.Errorf("with ZooKeeper above brokers, a client got %v; want a refusal", err)
	}
}
