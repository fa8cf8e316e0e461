package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A mark is how far a contender had come at some moment, and at what cost.
type mark struct {
	records   int
	wall, cpu time.Duration
}

// A process is a running contender, and what it has reported so far.
type process struct {
	ctx      context.Context
	cancel   context.CancelFunc
	cmd      *exec.Cmd
	launched time.Time
	lines    *bufio.Scanner
	stderr   bytes.Buffer
	weigh    func([]byte) uint32
	watcher  sync.WaitGroup

	started    bool
	start, end mark
	records    int
	checksum   uint32
	figures    map[string]float64
	peak       float64 // MiB; read it after stop
}

func launch(ctx context.Context, line []string, weigh func([]byte) uint32, env []string) (*process, error) {
	var pairs, words []string
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		pairs = append(pairs, "${"+name+"}", value)
	}
	for _, word := range line {
		words = append(words, strings.NewReplacer(pairs...).Replace(word))
	}
	p := &process{weigh: weigh, figures: map[string]float64{}}
	p.ctx, p.cancel = context.WithCancel(ctx)
	p.cmd = exec.CommandContext(p.ctx, words[0], words[1:]...)
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), env...), &p.stderr
	// A contender may be a pipeline, so all of its process group must go.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Cancel = func() error { return syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) }
	stdout, err := p.cmd.StdoutPipe()
	if err == nil {
		p.launched = time.Now()
		err = p.cmd.Start()
	}
	if err != nil {
		p.cancel()
		return nil, err
	}
	p.lines = bufio.NewScanner(stdout)
	p.lines.Buffer(make([]byte, 1<<20), 64<<20)
	p.watcher.Go(p.watchMemory)
	return p, nil
}

// watchMemory polls, because the peak that wait reports for a child is never
// below that of the process that started it, and this one loads the inputs.
func (p *process) watchMemory() {
	for sleep(p.ctx, 50*time.Millisecond) == nil {
		p.peak = max(p.peak, p.usage().peak)
	}
}

func (p *process) usage() usage { return usageOf(p.cmd.Process.Pid) }

func (p *process) mark(records int) mark {
	return mark{records, time.Since(p.launched), p.usage().cpu}
}

// await reads the contender's output until the condition holds.
func (p *process) await(holds func() bool) error {
	for !holds() {
		if !p.lines.Scan() {
			return cmp.Or(context.Cause(p.ctx), p.lines.Err(), fmt.Errorf("it ended after %d records", p.records))
		}
		if p.weigh != nil {
			p.records++
			p.checksum += p.weigh(p.lines.Bytes())
		} else if err := p.parse(p.lines.Text()); err != nil {
			return err
		}
	}
	return nil
}

func (p *process) parse(line string) (err error) {
	var records int
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "start":
		_, err = fmt.Sscan(rest, &records)
		p.started, p.start = true, p.mark(records)
	case "saw":
		var checksum uint64
		_, err = fmt.Sscan(rest, &records, &checksum)
		p.records += records
		p.checksum += uint32(checksum)
	case "figure":
		var name string
		var value float64
		_, err = fmt.Sscan(rest, &name, &value)
		p.figures[name] = value
	default:
		err = errors.New("want start, saw or figure")
	}
	if err != nil {
		return fmt.Errorf("it printed %.200q: %w", line, err)
	}
	return nil
}

func (p *process) awaitStart() error { return p.await(func() bool { return p.started }) }

// awaitAll waits until the contender has seen the whole set, and nothing else.
func (p *process) awaitAll(set *topicSet) error {
	if err := p.await(func() bool { return p.records >= set.records }); err != nil {
		return err
	}
	p.end = p.mark(p.records)
	if p.records != set.records || p.checksum != set.checksum {
		return fmt.Errorf("it saw %d records with checksum %d, not %d with %d", p.records, p.checksum, set.records, set.checksum)
	}
	return nil
}

// stop kills the contender. If its run failed, stop returns that error with the
// end of the contender's standard error.
func (p *process) stop(failure error) error {
	last := p.usage().peak
	p.cancel()
	p.watcher.Wait()
	_ = p.cmd.Wait() // It was killed, or else it has ended and its output decides.
	p.peak = max(p.peak, last)
	if failure != nil {
		return fmt.Errorf("%w\n%s", failure, p.stderr.Bytes()[max(0, p.stderr.Len()-2000):])
	}
	return nil
}
