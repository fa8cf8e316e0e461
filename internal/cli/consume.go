package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/lines"
	"github.com/hark/hark/internal/offsets"
	"github.com/hark/hark/internal/place"
	"github.com/hark/hark/seek"
	"github.com/hark/hark/status"
)

type consumeFlags struct {
	connection
	layoutFlags
	group       string
	partitions  []int32
	from, until placeFlag
	toEnd       bool
	count       int64
	timeout     time.Duration
	keepGoing   bool
}

func consumeCommand(in *invocation) *cobra.Command {
	var f consumeFlags
	command := &cobra.Command{
		Use:   "consume TOPIC...",
		Short: "Write a topic's records to standard output",
		Long: "Write one value a line, as its bytes are unless a format is given. Without -G, this\n" +
			"starts at the beginning, joins no group and commits nothing.\n\n" + placeHelp,
		Example: "  hark consume orders -b kafka:9092 --from -10\n" +
			"  hark consume orders -F client.properties --value avro --from 1d -e > orders.jsonl\n" +
			"  hark consume orders --json -e | hark produce orders-copy --json",
		Args:        cobra.MinimumNArgs(1),
		Annotations: readByPeople,
		RunE: func(command *cobra.Command, topics []string) error {
			if err := f.check(command); err != nil {
				return badUsage(err)
			}
			return f.run(command.Context(), in, topics)
		},
	}
	f.registerWithApp(command)
	f.layoutFlags.register(command)
	flags := command.Flags()
	flags.BoolVarP(&f.toEnd, "exit", "e", false, "exit at the end that the topic has now")
	flags.StringVarP(&f.group, "group", "G", "", "read as a member of `GROUP`, and commit what was written out")
	flags.Int64VarP(&f.count, "count", "n", 0, "exit after `COUNT` records")
	flags.Int32SliceVarP(&f.partitions, "partition", "p", nil, "read only `PARTITION`; may be repeated")
	flags.Var(&f.from, "from", "where to start; with -G, only in partitions that have no commit")
	flags.Var(&f.until, "until", "exit before this place, or at the end that the topic has now")
	flags.DurationVar(&f.timeout, "timeout", 0, "exit after a silence of this `DURATION`, such as 10s")
	flags.BoolVar(&f.keepGoing, "keep-going", false, "report and pass over records that do not fit the format")
	command.MarkFlagsMutuallyExclusive("group", "partition")
	return command
}

func (f *consumeFlags) check(command *cobra.Command) error {
	switch changed := command.Flags().Changed; {
	case changed("count") && f.count < 1:
		return errors.New("-n must be 1 or more")
	case changed("timeout") && f.timeout <= 0:
		return errors.New("--timeout must be above 0")
	case changed("group") && f.group == "":
		return errors.New("-G is empty; name a group, or leave it out")
	case f.group != "" && f.until.Kind == seek.ByTime:
		return errors.New("--until a time passes over later records, which a group would commit unread; leave out -G")
	case place.Reversed(f.from.Place, f.until.Place):
		return errors.New("--from is after --until")
	}
	return nil
}

func (f *consumeFlags) run(ctx context.Context, in *invocation, topics []string) error {
	cfg, err := f.resolved(ctx, in)
	if err != nil {
		return err
	}
	export := &lines.Export{Limit: f.count, KeepGoing: f.keepGoing, Logger: in.log}
	if export.Layout, err = f.layout(cfg.Kafka); err != nil {
		return err
	}
	options := hark.ReaderOptions{
		Topics: topics, Group: f.group, Partitions: f.partitions,
		From: f.from.Place, Until: f.until.Place, Timeout: f.timeout, Logger: in.log,
	}
	if f.toEnd {
		options.Until = cmp.Or(options.Until, seek.End())
	}
	bounded := options.Until.Kind != seek.Unset
	if bounded || f.timeout > 0 {
		options.Patience, export.Patience = outagePatience, outagePatience
	}
	reader, err := offsets.OpenReader(ctx, *cfg, options)
	if err != nil {
		return outcomeOfExport(err, bounded)
	}
	warnOfRanges(in, reader.Ranges(), options)

	out := in.Stdout
	if isTerminal(out) {
		out = escaping{out}
	} else if isTerminal(in.Stderr) && (bounded || !isPipe(out)) { // what reads a live pipe often writes to that terminal
		defer showProgress(in.Stderr, func() string { return progressLine(export.Written.Load(), reader.Ranges()) })()
	}
	surviveBrokenPipe()
	done := make(chan error, 1)
	go func() { done <- errors.Join(outcomeOfExport(export.Run(ctx, reader, out), bounded), reader.Close()) }()
	select {
	case err = <-done:
	case <-in.hurry.Done(): // a write cannot be interrupted
		return errors.New("stopped while writing")
	}
	if passed := export.Passed.Load(); err == nil && passed > 0 {
		return fmt.Errorf("records that did not fit the format were passed over: %d", passed)
	}
	return err
}

// surviveBrokenPipe turns the signal into an error of the write, so that a member
// can leave its group. Otherwise the next one would wait for its session to time out.
func surviveBrokenPipe() { signal.Ignore(syscall.SIGPIPE) }

// outcomeOfExport tells an export that was cut short from one that had no other way to end.
func outcomeOfExport(err error, bounded bool) error {
	kind, _ := failure.Classify(err)
	switch stopped := errors.Is(err, context.Canceled) || errors.Is(err, hark.ErrTimeout); {
	case stopped && bounded:
		return fmt.Errorf("stopped before the end: %w", err)
	case stopped, errors.Is(err, syscall.EPIPE):
		return nil
	case kind == failure.Undecodable:
		return fmt.Errorf("%w (--keep-going passes over such records)", err)
	}
	return err
}

func warnOfRanges(in *invocation, ranges []status.Range, options hark.ReaderOptions) {
	if i := slices.IndexFunc(ranges, func(r status.Range) bool { return r.Shortened }); i >= 0 {
		in.log.Warn("retention may have removed records after --from", "topic", ranges[i].Topic, "partition", ranges[i].Partition, "first_offset", ranges[i].From)
	}
	reaches := func(r status.Range) bool { return r.From >= options.From.N }
	if options.Group == "" && options.From.Kind == seek.ByOffset && !slices.ContainsFunc(ranges, reaches) {
		in.log.Warn("no partition has reached the offset in --from; for a time in milliseconds, put @ before it")
	}
}

func isPipe(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// escaping keeps records from steering a terminal. It is given whole lines.
type escaping struct{ io.Writer }

func (e escaping) Write(lines []byte) (int, error) {
	_, err := io.WriteString(e.Writer, printable(string(lines)))
	return len(lines), err
}

func progressLine(written int64, ranges []status.Range) string {
	line := humanize.Comma(written) + " records"
	if share, bounded := status.Share(ranges); bounded {
		line += fmt.Sprintf(", %d%%", int(100*share))
	}
	return line
}

// showProgress rewrites a line on a terminal each second, until the function that
// it returns is called. The cursor stays at the line's start, so the log writes over it.
func showProgress(terminal io.Writer, line func() string) (stop func()) {
	const erase = "\x1b[K"
	stopping := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				fmt.Fprint(terminal, line(), erase, "\r")
			case <-stopping:
				fmt.Fprint(terminal, erase)
				return
			}
		}
	})
	return func() {
		close(stopping)
		showing.Wait()
	}
}
