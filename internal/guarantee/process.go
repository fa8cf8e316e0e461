package guarantee

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/testoutput"
	"github.com/hark/hark/platform"
	"github.com/hark/hark/status"
)

// A process stands for one copy of a service: a runtime, its log and its network.
type process struct {
	*hark.Runtime
	app    *platform.App
	remote *remote
	s      *scene
	name   string // its client.id
	link   *link
	log    testoutput.Buffer
	// last is the status when it was stopped, for the report of a failed case.
	last *status.Runtime
}

// start launches a process with one listener.
func (s *scene) start(l hark.Listener, b behaviour) *process {
	s.t.Helper()
	p := s.launch()
	s.must(p.Start(p.listener(l, b)))
	return p
}

// launch starts a process with no listeners.
func (s *scene) launch() *process {
	s.t.Helper()
	p := &process{s: s, name: fmt.Sprintf("process-%d", len(s.processes)), link: newLink(s.t, s.observe)}
	properties := maps.Clone(s.properties)
	properties["bootstrap.servers"], properties["client.id"] = p.link.front(s.cluster.Addr).String(), p.name
	cfg := s.config
	cfg.Kafka = s.parse(properties)
	_, here, _, _ := runtime.Caller(0)
	folder, err := platform.Load(filepath.Join(here, "..", "scripts"), platform.LoadOptions{})
	s.must(err)
	folder.Config, p.remote = &cfg, newRemote(s.t)
	p.app = platform.New(folder, platform.Options{
		Logger: slog.New(slog.NewTextHandler(&p.log, nil)), Gate: s.gate,
		Environ: []string{"CASE_URL=" + p.remote.URL + "/script"},
	})
	p.Runtime = p.app.Runtime()
	s.processes = append(s.processes, p)
	s.t.Cleanup(func() {
		p.kill()
		if s.t.Failed() {
			report, _ := json.Marshal(p.last)
			s.t.Logf("%s: %.3000s\n%.6000s", p.name, report, p.log.String())
		}
	})
	return p
}

func (s *scene) parse(properties map[string]string) config.Properties {
	s.t.Helper()
	parsed, err := config.NewProperties(properties)
	s.must(err)
	return parsed
}

// observe sees every request that a process makes.
func (s *scene) observe(request kmsg.Request) {
	switch r := request.(type) {
	case *kmsg.ProduceRequest:
		if r.Acks != -1 {
			s.t.Errorf("a dead letter or a handler's send was produced with acks=%d", r.Acks)
		}
	case *kmsg.MetadataRequest:
		if r.AllowAutoTopicCreation && len(r.Topics) > 0 {
			s.t.Error("a broker was allowed to create a topic")
		}
	case *kmsg.OffsetCommitRequest:
		for _, topic := range r.Topics {
			name := topic.Topic
			if known, ok := s.topicNames.Load(topic.TopicID); ok {
				name = fmt.Sprint(known)
			}
			for _, p := range topic.Partitions {
				s.sawCommit(place{name, p.Partition, p.Offset}, *cmp.Or(p.Metadata, new("")))
			}
		}
	}
}

// listener completes l with the scene's topic and group, quick retries, and a
// handler of the scene's kind that does b.
func (p *process) listener(l hark.Listener, b behaviour) hark.Listener {
	s := p.s
	if l.Topics == nil && l.Pattern == "" {
		l.Topics = []string{s.topic}
	}
	l.Group = cmp.Or(l.Group, s.group)
	l.RetryDelay = cmp.Or(l.RetryDelay, 5*time.Millisecond)
	l.RetryMaxDelay = cmp.Or(l.RetryMaxDelay, max(l.RetryDelay, 50*time.Millisecond))
	if !s.kind.batches {
		l.BatchSize, l.BatchWait = 0, 0
	}
	l.Handler = p.handler(l.Topics, func(ctx context.Context, calls []call) error {
		for i := range calls {
			calls[i].by = p
		}
		return s.invoke(ctx, b, calls)
	})
	return l
}

// stop drains the process, as SIGTERM would.
func (p *process) stop() {
	p.s.t.Helper()
	p.last = new(p.Status())
	p.s.must(p.Shutdown(p.s.ctx))
}

// beginStop starts to drain the process, and returns a wait for the end of that.
func (p *process) beginStop() (wait func()) {
	p.s.t.Helper()
	stopped := make(chan error, 1)
	go func() { stopped <- p.Shutdown(p.s.ctx) }()
	p.s.await("the listener to be stopping", func() bool { return p.report().State == status.Stopping })
	return func() {
		p.s.t.Helper()
		p.s.must(<-stopped)
	}
}

// kill ends the process with no word to the cluster.
func (p *process) kill() {
	if p.last == nil {
		p.last = new(p.Status())
	}
	p.link.cut()
	ended, end := context.WithCancel(context.Background())
	end()
	_ = p.app.Shutdown(ended) // it can only report that it was cut short
}

// crash kills the process, and spares the group the wait for its session timeout.
func (p *process) crash() {
	p.s.t.Helper()
	p.kill()
	p.evict()
}

// evict takes the process out of its group, as a session timeout would.
func (p *process) evict() {
	p.s.t.Helper()
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group = p.s.group
	for _, member := range p.s.describe().Members {
		if member.ClientID == p.name {
			request.Members = append(request.Members, kmsg.LeaveGroupRequestMember{MemberID: member.MemberID})
		}
	}
	expect(p.s, "members to evict", len(request.Members), 1)
	response, err := request.RequestWith(p.s.ctx, p.s.client)
	p.s.must(err)
	p.s.must(kerr.ErrorForCode(response.ErrorCode))
}

// describe returns the broker's view of the scene's group, under the classic protocol.
func (s *scene) describe() kadm.DescribedGroup {
	s.t.Helper()
	groups, err := s.admin.DescribeGroups(s.ctx, s.group)
	s.must(err)
	return groups[s.group]
}

// settle gives a running member time to do what it should not, before a case
// checks that it has not. Heartbeats, unlike a sleep, stretch with the machine's load.
func (p *process) settle() {
	p.s.t.Helper()
	beats := func() int { return p.link.count(kmsg.Heartbeat, kmsg.ConsumerGroupHeartbeat) }
	enough := beats() + 4
	p.s.await("heartbeats", func() bool { return beats() >= enough })
}

// report returns the status of the process's first listener.
func (p *process) report() status.Listener {
	if listeners := p.Status().Listeners; len(listeners) > 0 {
		return listeners[0]
	}
	return status.Listener{}
}

// partition returns the status of partition 0. Its offsets are -1 if it is not assigned.
func (p *process) partition() status.Partition {
	for _, partition := range p.report().Partitions {
		if partition.Partition == 0 {
			return partition
		}
	}
	return status.Partition{Position: -1, Committed: -1, End: -1, Lag: -1}
}

// awaitHeld waits until status names a record that holds partition 0 and whose
// error has these parts.
func (p *process) awaitHeld(parts ...string) (held status.Held) {
	p.s.t.Helper()
	p.s.await(fmt.Sprintf("a held record with %q", parts), func() bool {
		all := p.partition().Held
		if len(all) > 0 {
			held = all[0]
		}
		return len(all) > 0 && containsAll(held.Error, parts)
	})
	return held
}

func (p *process) awaitAssigned(partitions int) {
	p.s.t.Helper()
	p.s.await(fmt.Sprintf("%s to own %d partitions", p.name, partitions), func() bool { return len(p.report().Partitions) == partitions })
}

func (p *process) awaitHandled(n int) {
	p.s.t.Helper()
	p.s.await(fmt.Sprintf("%d handled records", n), func() bool { return p.report().Totals.Handled >= int64(n) })
}

func (p *process) awaitProblem(parts ...string) {
	p.s.t.Helper()
	p.s.await(fmt.Sprintf("a problem with %q in status", parts), func() bool {
		problem := p.report().Problem
		return problem != "" && containsAll(problem, parts)
	})
}

func (p *process) awaitWaiting() {
	p.s.t.Helper()
	p.s.await("status to say why the partition waits", func() bool { return p.partition().Waiting != "" })
}

// awaitLog waits for one line of the log that has all these parts.
func (p *process) awaitLog(parts ...string) {
	p.s.t.Helper()
	p.s.await(fmt.Sprintf("a log line with %q", parts), func() bool {
		return slices.ContainsFunc(p.logLines(), func(line string) bool { return containsAll(line, parts) })
	})
}

func (p *process) logLines() []string { return strings.Split(p.log.String(), "\n") }
