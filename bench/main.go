// Command bench runs Hark and its peers in turn against one Apache Kafka broker
// and prints one table. It reads /proc, so it needs Linux. README.md describes
// the method and how to add a row.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A Bench is one run of the benchmark.
type Bench struct {
	brokers    string
	scratch    string // deleted at the end
	profiles   string
	runs       int
	divisor    int // of every input's size
	rows       *regexp.Regexp
	contenders *regexp.Regexp

	topics   map[*Input]loaded
	programs map[string]string // paths and class paths, by what they were built from
}

func main() {
	log.SetFlags(log.Ltime)
	b := &Bench{
		divisor: 1, rows: regexp.MustCompile(""), contenders: regexp.MustCompile(""),
		topics: map[*Input]loaded{}, programs: map[string]string{},
	}
	flag.TextVar(b.rows, "rows", b.rows, "run the rows whose names match this `regexp`")
	flag.TextVar(b.contenders, "contenders", b.contenders, "run the contenders whose names match this `regexp`")
	flag.IntVar(&b.runs, "runs", 3, "take the median of this many runs")
	flag.StringVar(&b.brokers, "brokers", "", "use the broker at this `address`, and keep the inputs there for the next run")
	flag.StringVar(&b.profiles, "profile", "", "write CPU profiles of Go contenders to this `folder`")
	quick := flag.Bool("quick", false, "one run on a tenth of each input: a check, not a measurement")
	out := flag.String("out", "", "write results.md and results.svg to this `folder`")
	list := flag.Bool("list", false, "list the rows and their contenders")
	flag.Parse()
	if flag.NArg() > 0 || b.runs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if *quick {
		b.runs, b.divisor = 1, 10
	}
	if *list {
		for _, row := range b.chosen() {
			fmt.Printf("%s: %s\n", row.Name, row.Title)
			for _, c := range row.Contenders {
				fmt.Printf("\t%s\n", c.Name)
			}
		}
		return
	}
	if err := b.run(*out); err != nil {
		log.Fatal(err)
	}
}

func (b *Bench) run(out string) (failed error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen := b.chosen()
	if len(chosen) == 0 {
		return errors.New("no contender matches -rows and -contenders; -list shows them")
	}
	var err error
	if b.scratch, err = os.MkdirTemp("", "hark-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if b.profiles != "" {
		if err := os.MkdirAll(b.profiles, 0o755); err != nil {
			return err
		}
	}
	if b.brokers == "" {
		stopBroker, err := b.startBroker(ctx)
		if err != nil {
			return err
		}
		defer func() { failed = errors.Join(failed, stopBroker()) }()
	}

	var results []Result
	var voided error
	for _, row := range chosen {
		began := time.Now()
		result, err := b.measureRow(ctx, row)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		log.Printf("%s took %v", row.Name, time.Since(began).Round(time.Second))
		results, voided = append(results, result), errors.Join(voided, err)
	}
	report := table(results) + "\n" + b.conditions() + "\n"
	fmt.Print(report)
	if voided != nil || out == "" {
		return voided
	}
	return errors.Join(
		os.MkdirAll(out, 0o755),
		os.WriteFile(filepath.Join(out, "results.md"), []byte(report), 0o644),
		os.WriteFile(filepath.Join(out, "results.svg"), []byte(chart(results)), 0o644),
	)
}

func (b *Bench) conditions() string {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // Not every processor gives its name.
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		processor = string(match[1])
	}
	return fmt.Sprintf("Median of %d, on %d cores of %s shared with the broker, with %s. Command: `%s`.",
		b.runs, runtime.NumCPU(), processor, runtime.Version(),
		strings.Join(append([]string{"go run -C bench ."}, os.Args[1:]...), " "))
}
