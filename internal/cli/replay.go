package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/hark/hark/internal/control"
	"github.com/hark/hark/internal/place"
	"github.com/hark/hark/seek"
	"github.com/hark/hark/status"
)

// progressEvery is how often a replay says how far it is.
const progressEvery = 2 * time.Second

func replayCommand(in *invocation) *cobra.Command {
	var request control.Replay
	command := &cobra.Command{
		Use:   "replay LISTENER",
		Short: "Run a listener's dead letters through its handler again",
		Long: "Make a running process give a listener's dead letters to its handler again, up to the end of the\n" +
			"dead-letter topic as it is now. What fails again is dead-lettered again, and the exit code is then 1.\n" +
			"Ctrl-C interrupts it. The next replay runs only what this one has left.\n\n" +
			"A TIME is such as 2026-03-01T09:30:00Z, or such as 90s, 2h or 7d for that long ago.",
		Example: "  hark replay orders --dry-run\n  hark replay orders --from 2h --error timeout --rate 20",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
			if !(request.Rate >= 0) || math.IsInf(request.Rate, 0) {
				return errors.New("--rate takes a positive number of records a second")
			}
			return nil
		}),
	}
	flags := command.Flags()
	flags.Func("from", "only what was dead-lettered at `TIME` or later", setTime(&request.From))
	flags.Func("until", "only what was dead-lettered before `TIME`", setTime(&request.Until))
	flags.StringVar(&request.Error, "error", "", "only letters whose error contains `TEXT`")
	flags.Float64Var(&request.Rate, "rate", 0, "at most `N` records a second")
	flags.BoolVar(&request.DryRun, "dry-run", false, "list the letters, and run none")
	return steering(in, command, func(ctx context.Context, process remote, args []string) error {
		request.Listener = args[0]
		return process.replay(ctx, request)
	})
}

func setTime(t *time.Time) func(string) error {
	return func(text string) error {
		at, err := place.Parse(text, time.Now())
		if err != nil || at.Kind != seek.ByTime {
			return errors.New("use a time such as 2026-03-01T09:30:00Z, or a duration such as 2h or 7d")
		}
		*t = time.UnixMilli(at.N)
		return nil
	}
}

// replay prints letters and the summary to standard output, and progress to standard error.
func (r remote) replay(ctx context.Context, request control.Replay) error {
	var last status.Replay
	reported := time.Now()
	err := r.Replay(ctx, request, func(event control.ReplayEvent) {
		if l := event.Letter; l != nil {
			r.say("%s  %s  %s", l.Record, l.Time.Local().Format(time.RFC3339), l.Error)
		}
		if event.Waiting != "" && event.Waiting != last.Waiting {
			fmt.Fprintln(r.in.Stderr, "Waiting:", escapedLine(event.Waiting))
		}
		if last = event.Replay; time.Since(reported) >= progressEvery && last.Total > 0 {
			reported = time.Now()
			fmt.Fprintf(r.in.Stderr, "%d%%: %s\n", 100*last.Read/last.Total, summarize(last, request.DryRun))
		}
	})
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted at about %d of %d; run the replay again to go on from there", last.Read, last.Total)
	case err == nil || last.Read > 0:
		r.say("%s", summarize(last, request.DryRun))
	}
	if err == nil && last.Failed > 0 {
		return fmt.Errorf("%s failed again, and can be replayed later", counted(last.Failed, "record"))
	}
	return err
}

func summarize(p status.Replay, dry bool) string {
	text := fmt.Sprintf("%d replayed, %d failed again", p.Replayed, p.Failed)
	if dry {
		text = fmt.Sprintf("%d would be replayed", p.Matched)
	}
	if p.Left > 0 {
		text += fmt.Sprintf(", %d left for another replay", p.Left)
	}
	if p.Foreign > 0 {
		text += fmt.Sprintf(", %d not this group's", p.Foreign)
	}
	return text + "."
}
