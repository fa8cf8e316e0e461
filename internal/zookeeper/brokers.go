package zookeeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/broker"
)

// Resolve returns the properties with [Brokers] on top, if they are to be found in ZooKeeper.
func Resolve(ctx context.Context, properties config.Properties) (config.Properties, error) {
	if !properties.ZooKeeper().FindsBrokers || !properties.Enabled() {
		return properties, nil
	}
	found, err := Brokers(ctx, properties)
	return properties.With(found), err
}

// Brokers returns bootstrap.servers alone, set to the brokers that ZooKeeper lists.
func Brokers(ctx context.Context, properties config.Properties) (found config.Properties, _ error) {
	protocol := cmp.Or(properties.Get("security.protocol"), "PLAINTEXT")
	listeners, err := visit(ctx, properties.ZooKeeper(), func(t tree) ([][]string, error) { return listenersOf(t, protocol) })
	for i, addresses := range listeners {
		found, err = config.FromEntries(config.Entry{Name: "bootstrap.servers", Value: strings.Join(addresses, ","), Origin: "ZooKeeper"})
		// Of two listeners with one protocol, one is often for the brokers' own network.
		if i == len(listeners)-1 || err == nil && broker.Reach(ctx, properties.With(found)) == nil {
			break
		}
	}
	return found, err
}

// registration is what a broker writes to /brokers/ids/N.
type registration struct {
	Host      string // null without a plaintext listener
	Port      int
	Endpoints []string          // NAME://host:port
	Protocols map[string]string `json:"listener_security_protocol_map"`
}

// listenersOf returns the brokers' addresses for each listener that speaks the
// protocol, first for the one that is named after it. They must not be mixed: a
// broker describes the cluster as seen from the listener that it is asked on.
func listenersOf(t tree, protocol string) ([][]string, error) {
	registrations, err := registrationsOf(t)
	if err != nil {
		return nil, err
	}
	addresses, offered := map[string][]string{}, map[string]bool{}
	for _, r := range registrations {
		for _, endpoint := range r.Endpoints {
			name, address, _ := strings.Cut(endpoint, "://")
			speaks := cmp.Or(r.Protocols[name], name)
			if offered[speaks] = true; speaks == protocol {
				addresses[name] = append(addresses[name], address)
			}
		}
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("no broker has a %s listener; set security.protocol to one that they have: %s",
			protocol, strings.Join(slices.Sorted(maps.Keys(offered)), ", "))
	}
	var listeners [][]string
	if named := addresses[protocol]; named != nil {
		listeners = append(listeners, named)
		delete(addresses, protocol)
	}
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		listeners = append(listeners, addresses[name])
	}
	return listeners, nil
}

func registrationsOf(t tree) (registrations []registration, _ error) {
	ids, err := t.children("/brokers/ids")
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(slices.Values(ids)) {
		data, err := t.data("/brokers/ids/" + id)
		if err != nil {
			return nil, err
		}
		if len(data) == 0 { // it has just left
			continue
		}
		var r registration
		if err := json.Unmarshal(data, &r); err != nil {
			return nil, fmt.Errorf("reading the registration of broker %s: %w", id, err)
		}
		if len(r.Endpoints) == 0 && r.Host != "" {
			r.Endpoints = []string{"PLAINTEXT://" + net.JoinHostPort(r.Host, strconv.Itoa(r.Port))}
		}
		registrations = append(registrations, r)
	}
	if len(registrations) == 0 {
		return nil, errors.New("no broker is registered there; check that Kafka is running, and that the chroot is the one in its own zookeeper.connect")
	}
	return registrations, nil
}
