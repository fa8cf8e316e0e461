// Package probe tries what listeners will need: handlers, brokers, TLS, login,
// topics, group, dead-letter topic and registry. It joins no group and reads,
// writes and creates no record or topic, so it is safe beside a running service.
//
// It may import platform, config and diagnose.
package probe

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/diagnose"
	"github.com/hark/hark/platform"
)

// A Verdict says how a step went.
type Verdict string

// A warning is something that listeners can run with.
const (
	Passed  Verdict = "ok"
	Warning Verdict = "warn"
	Failed  Verdict = "FAIL"
	Skipped Verdict = "skip"
)

// A Result is the outcome of one step. Detail may hold a server's text.
type Result struct {
	Verdict         Verdict
	Subject, Detail string
	// Cause is the likely cause of a failure and its fix, if one is known.
	Cause string
}

func failed(subject string, err error) Result {
	return Result{Verdict: Failed, Subject: subject, Detail: err.Error(), Cause: diagnose.Cause(err)}
}

// A Probe holds the clusters that some listeners use.
type Probe struct {
	clusters []*cluster
	// deadLetters are the topics that no pattern matches.
	deadLetters map[string]bool
}

// A cluster is one way to connect, and the listeners that use it.
type cluster struct {
	properties config.Properties
	options    []kgo.Opt
	registry   config.Registry
	listeners  []platform.ListenerConfig

	timeout time.Duration
	report  func(Result)
}

// New prepares to try each enabled listener, or the folder's own properties if
// it has no listeners. It opens stores but no connection, and an error is a
// fault in the configuration.
func New(folder *platform.Folder) (*Probe, error) {
	p, shared := &Probe{deadLetters: map[string]bool{}}, folder.Config.Kafka
	if len(folder.Listeners) == 0 && shared.Enabled() {
		_, err := p.clusterFor(shared)
		return p, err
	}
	for _, l := range folder.Listeners {
		p.deadLetters[l.DeadLetter] = true
		if l.Disabled {
			continue
		}
		c, err := p.clusterFor(shared.With(l.Kafka))
		if err != nil {
			return nil, err
		}
		c.listeners = append(c.listeners, l)
	}
	return p, nil
}

func (p *Probe) clusterFor(properties config.Properties) (c *cluster, err error) {
	for _, c := range p.clusters {
		if c.properties.Identity() == properties.Identity() {
			return c, nil
		}
	}
	c = &cluster{properties: properties}
	if c.options, err = properties.ClientOptions(); err != nil {
		return nil, err
	}
	if c.registry, err = properties.Registry(); err != nil {
		return nil, err
	}
	p.clusters = append(p.clusters, c)
	return c, nil
}

// Run reports each step as it ends. The timeout is for one step.
func (p *Probe) Run(ctx context.Context, timeout time.Duration, report func(Result)) {
	if len(p.clusters) == 0 {
		report(Result{Verdict: Skipped, Subject: "connections", Detail: "nothing is enabled"})
	}
	for _, c := range p.clusters {
		c.timeout = timeout
		c.report = func(r Result) {
			if ctx.Err() == nil { // After that, every step fails for one reason.
				report(r)
			}
		}
		if c.tryBrokers(ctx) {
			c.tryListeners(ctx, p.deadLetters)
		} else if len(c.listeners) > 0 {
			c.report(Result{Verdict: Skipped, Subject: "topics and groups", Detail: "they need the brokers"})
		}
		c.tryRegistry(ctx)
	}
}

// tolerate reports steps that try replicas of one service. If any passed, the
// others are only warnings.
func (c *cluster) tolerate(results []Result) {
	anyPassed := false
	for _, r := range results {
		anyPassed = anyPassed || r.Verdict == Passed
	}
	for _, r := range results {
		if anyPassed && r.Verdict == Failed {
			r.Verdict = Warning
		}
		c.report(r)
	}
}
