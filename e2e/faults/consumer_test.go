package faults

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

const grace = 10 * time.Second

// expulsion matches what a process logs when it could not hand its partitions over cleanly.
var expulsion = regexp.MustCompile(`has left its group|partitions were lost|last commit failed|abandoning calls`)

// bites are what a process logs when a fault in the log itself has reached it.
var bites = []string{"left the log before they were read", "the log was cut short", "deleted and created again"}

// A consumer is one process of the group.
type consumer struct {
	*round
	name   string
	cmd    *exec.Cmd
	exited chan struct{}
	result error // once it has exited
}

func (r *round) writeApp() {
	handler, err := os.ReadFile("testdata/handler.ts")
	must(r.T, err)
	var brokers []string
	for _, p := range r.brokers {
		brokers = append(brokers, p.addr())
	}
	conf := fmt.Sprintf(`
		grace = %dms
		kafka {
			bootstrap.servers = %q, schema.registry.url = "http://%s"
			security.protocol = SSL, ssl.ca.location = "%[4]s/ca.pem"
			ssl.certificate.location = "%[4]s/current/cert.pem", ssl.key.location = "%[4]s/current/key.pem"
			metadata.max.age.ms = 3000, retry.backoff.max.ms = 1000
		}
		listeners.events {
			topics = [%s], group = %s, order = %s
			handler = /handler.ts, value = avro
			retry { delay = 20ms, max-delay = 500ms, attempts = 3 }
			dead-letter = %s
		}`, grace.Milliseconds(), strings.Join(brokers, ","), r.registryProxy.addr(), r.secrets,
		strings.Join(r.topics.read(), ", "), r.group, r.order, r.topics.deadLetters)
	must(r.T, os.WriteFile(filepath.Join(r.dir, "handler.ts"), handler, 0o600))
	must(r.T, os.WriteFile(filepath.Join(r.dir, "hark.conf"), []byte(conf), 0o600))
}

// start starts a process in a slot, which under static membership is its instance id.
func (r *round) start(slot int) *consumer {
	properties := []string{fmt.Sprint("session.timeout.ms=", sessionTimeout.Milliseconds()), "heartbeat.interval.ms=500"}
	switch r.protocol {
	case "static":
		properties = append(properties, fmt.Sprint("group.instance.id=slot", slot))
	case "consumer":
		properties = append(properties, "group.protocol=consumer")
	}
	if r.maxUncommitted > 0 {
		properties = append(properties, fmt.Sprint("max.poll.records=", r.maxUncommitted))
	}
	name, cmd := r.nextName("hark"), exec.CommandContext(r.Context(), r.binary, "run", r.dir, "--http", "off")
	for _, property := range properties {
		cmd.Args = append(cmd.Args, "-X", property)
	}
	cmd.Env = []string{"PROCESS=" + name, fmt.Sprint("RARITY=", r.rarity)}
	return r.launch(name, cmd)
}

func (r *round) nextName(kind string) string {
	r.started++
	return fmt.Sprint(kind, r.started)
}

func (r *round) launch(name string, cmd *exec.Cmd) *consumer {
	c := &consumer{round: r, name: name, cmd: cmd, exited: make(chan struct{})}
	c.cmd.Stdout = r.history
	stderr, err := c.cmd.StderrPipe()
	must(r.T, err)
	must(r.T, c.cmd.Start())
	go func() {
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if line := lines.Text(); !strings.Contains(line, "a planned failure") {
				c.observe(line)
			}
		}
		c.result = c.cmd.Wait()
		close(c.exited)
	}()
	return c
}

// observe takes a process's word that it was expelled only if a fault explains it.
func (c *consumer) observe(line string) {
	c.log("%s: %s", c.name, line)
	for _, bite := range bites {
		if strings.Contains(line, bite) {
			c.bitten.Store(bite, true)
		}
	}
	if !expulsion.MatchString(line) {
		return
	}
	c.mark("expelled")
	if !c.disrupted() {
		c.Errorf("%s lost its partitions with no fault to explain it: %s", c.name, line)
	}
}

func (c *consumer) mark(event string) {
	fmt.Fprintln(c.history, event, c.name, time.Now().UnixMilli())
}

func (c *consumer) signal(signal syscall.Signal) {
	if err := c.cmd.Process.Signal(signal); err != nil {
		c.Errorf("%s has ended by itself: %v", c.name, err)
	}
}

func (c *consumer) kill() {
	c.signal(syscall.SIGKILL)
	<-c.exited
	c.mark("killed")
}

func (c *consumer) stop() {
	c.signal(syscall.SIGTERM)
	select {
	case <-c.exited:
		if c.result != nil && !c.disrupted() {
			c.Errorf("%s did not stop cleanly: %v", c.name, c.result)
		}
	case <-time.After(grace + 3*time.Second): // the margin is for a busy machine
		c.Errorf("%s did not stop within its grace of %v", c.name, grace)
		c.signal(syscall.SIGQUIT) // which logs what it was waiting for
		<-c.exited
		c.mark("killed")
	}
}
