package zookeeper

import (
	"errors"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
)

// nodes is a tree of leaves, by path. A real ensemble is tested in e2e/pull.
type nodes map[string]string

func (n nodes) data(path string) ([]byte, error) { return []byte(n[path]), nil }

func (n nodes) children(path string) (names []string, _ error) {
	for leaf := range n {
		if rest, ok := strings.CutPrefix(leaf, path+"/"); ok {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func TestListeners(t *testing.T) {
	const mapped = `{"host":null,"port":-1,"endpoints":["INSIDE://in:1","SSL://out:2","EDGE://[::1]:3"],
		"listener_security_protocol_map":{"INSIDE":"SSL","SSL":"SSL","EDGE":"SASL_SSL"}}`
	for _, c := range []struct {
		name, protocol string
		brokers        nodes
		want           [][]string
		refusal        string
	}{
		{"host and port alone", "PLAINTEXT", nodes{"/brokers/ids/0": `{"host":"a","port":1}`}, [][]string{{"a:1"}}, ""},
		{"endpoints before the host", "PLAINTEXT", nodes{
			"/brokers/ids/0": `{"host":"x","port":9,"endpoints":["PLAINTEXT://a:1"]}`,
			"/brokers/ids/1": `{"endpoints":["SSL://b:2","PLAINTEXT://b:1"]}`,
			"/brokers/ids/2": "",
		}, [][]string{{"a:1", "b:1"}}, ""},
		{"named listeners stay apart", "SSL", nodes{"/brokers/ids/0": mapped}, [][]string{{"out:2"}, {"in:1"}}, ""},
		{"by protocol, not by name", "SASL_SSL", nodes{"/brokers/ids/0": mapped}, [][]string{{"[::1]:3"}}, ""},
		{"no such protocol", "PLAINTEXT", nodes{"/brokers/ids/0": mapped}, nil, "SASL_SSL, SSL"},
		{"a wrong chroot", "PLAINTEXT", nodes{}, nil, "chroot"},
		{"not JSON", "PLAINTEXT", nodes{"/brokers/ids/7": "a:1"}, nil, "broker 7"},
	} {
		got, err := listenersOf(c.brokers, c.protocol)
		if !reflect.DeepEqual(got, c.want) || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, %v; want %v, %q", c.name, got, err, c.want, c.refusal)
		}
	}
}

func TestOldOffsets(t *testing.T) {
	const root = "/consumers/g/offsets"
	old := nodes{root + "/a/0": "7\n", root + "/a/1": "-1", root + "/a/2": "", root + "/b/0": "0", "/cluster/id": `{"version":"1","id":"ours"}`}
	offsets, err := offsetsOf(old, "ours", "g")
	if got := offsets.Sorted(); err != nil || len(got) != 2 || got[0].At != 7 || got[1].Topic != "b" || got[1].At != 0 {
		t.Errorf("got %v, %v; want a/0 at 7 and b/0 at 0", got, err)
	}
	if _, err := offsetsOf(old, "theirs", "g"); !errors.Is(err, ErrOtherCluster) {
		t.Errorf("another cluster's brokers got %v", err)
	}
	old[root+"/c/0"] = "seven"
	if _, err := offsetsOf(old, "ours", "g"); err == nil || !strings.Contains(err.Error(), root+"/c/0") {
		t.Errorf("a damaged node gave %v", err)
	}
}

func connectTo(t *testing.T, address, timeout string) config.Properties {
	t.Helper()
	p, err := config.NewProperties(map[string]string{"zookeeper.connect": address, "zookeeper.connection.timeout.ms": timeout})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestABrokerInPlaceOfZooKeeper(t *testing.T) {
	address := harktest.NewBroker(t).Addr()
	p, err := ResolveEither(t.Context(), connectTo(t, address, "120000"))
	if err != nil || p.Get("bootstrap.servers") != address || len(p.ZooKeeper().Servers) > 0 {
		t.Errorf("got %v, %v; want only the broker", p, err)
	}
}

func TestASilentServerIsAnError(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for chroot, want := range map[string]string{"": "neither ZooKeeper nor a broker", "/kafka": "no server answered within 200ms"} {
		_, err := ResolveEither(t.Context(), connectTo(t, silent.Addr().String()+chroot, "200"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with chroot %q got %v, want %q", chroot, err, want)
		}
	}
}
