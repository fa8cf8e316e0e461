package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/broker"
)

// headStart usually spares a server a greeting in the wrong protocol, which it would log.
const headStart = 300 * time.Millisecond

// ResolveEither is [Resolve] for a connect string that may name brokers instead.
// If it does, the result has no zookeeper.connect. Either way, a broker has
// answered within the connection timeout.
func ResolveEither(ctx context.Context, properties config.Properties) (config.Properties, error) {
	ensemble := properties.ZooKeeper()
	ctx, cancel := context.WithTimeout(ctx, ensemble.Timeout)
	defer cancel()
	reach := func(p config.Properties) (config.Properties, error) {
		return p, broker.Retry(ctx, func() error { return broker.Reach(ctx, p) })
	}
	asEnsemble := func() (config.Properties, error) {
		resolved, err := Resolve(ctx, properties)
		if err != nil {
			return resolved, err
		}
		return reach(resolved)
	}
	if ensemble.Chroot != "" {
		return asEnsemble()
	}
	servers := strings.Join(ensemble.Servers, ",")
	direct, err := config.NewProperties(map[string]string{"bootstrap.servers": servers, "zookeeper.connect": ""})
	if err != nil {
		return properties, err
	}

	type outcome struct {
		properties config.Properties
		err        error
		direct     bool
	}
	ways := []func() outcome{
		func() outcome { p, err := asEnsemble(); return outcome{p, err, false} },
		func() outcome { p, err := reach(properties.With(direct)); return outcome{p, err, true} },
	}
	if !strings.HasSuffix(servers, "181") {
		slices.Reverse(ways)
	}
	outcomes := make(chan outcome, len(ways))
	go func() { outcomes <- ways[0]() }()
	defer time.AfterFunc(min(headStart, ensemble.Timeout/4), func() { outcomes <- ways[1]() }).Stop()
	var asBroker error
	for range ways {
		o := <-outcomes
		if o.err == nil || !o.direct && !errors.Is(o.err, errAway) {
			return o.properties, o.err
		}
		if o.direct {
			asBroker = o.err
		}
	}
	return properties, fmt.Errorf("neither ZooKeeper nor a broker answered at %s within %v: %w", servers, ensemble.Timeout, asBroker)
}
