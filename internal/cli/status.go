package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/hark/hark/internal/control"
	"github.com/hark/hark/status"
)

// The most held records that status describes for a listener, and the most lines of a stack.
const maxHeldShown, maxStackLines = 10, 12

func statusCommand(in *invocation) *cobra.Command {
	var asJSON, link bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Show a running process's listeners, partitions and held records",
		Args:  cobra.NoArgs,
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print all of the status as JSON")
	command.Flags().BoolVar(&link, "link", false, "print only a link to the console, with the token in it")
	command.MarkFlagsMutuallyExclusive("json", "link")
	return steering(in, command, func(ctx context.Context, process remote, _ []string) error {
		var s control.Status
		if err := process.Call(ctx, "status", nil, &s); err != nil {
			return err
		}
		switch {
		case link:
			process.say("%s", process.ConsoleLink())
		case asJSON:
			text, err := json.MarshalIndent(s, "", "  ")
			// JSON leaves DEL and the controls above it bare. Of those, only DEL's escape differs from Go's.
			fmt.Fprintln(in.Stdout, printable(strings.ReplaceAll(string(text), "\x7f", `\u007f`)))
			return err
		default:
			return printStatus(in.Stdout, s)
		}
		return nil
	})
}

// printStatus puts what is wrong last, where a terminal shows it however many partitions there are.
func printStatus(out io.Writer, s control.Status) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...any) {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = escapedLine(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.Join(texts, "\t"))
	}
	row("LISTENER", "GROUP", "STATE", "PARTITIONS", "LAG", "HELD", "HANDLED", "DEAD-LETTERED", "SKIPPED")
	assigned := 0
	for _, l := range s.Listeners {
		lag, held := int64(-1), 0 // not knowing the lag is not having none
		for _, p := range l.Partitions {
			if held += p.HeldCount; p.Lag >= 0 {
				lag = max(lag, 0) + p.Lag
			}
		}
		assigned += len(l.Partitions)
		row(l.Name, l.Group, l.State, len(l.Partitions), known(lag), held, l.Totals.Handled, l.Totals.DeadLettered, l.Totals.Skipped)
	}
	if assigned > 0 {
		row()
		row("LISTENER", "PARTITION", "POSITION", "END", "LAG", "OLDEST", "HELD", "WAITING")
	}
	for _, l := range s.Listeners {
		for _, p := range l.Partitions {
			row(l.Name, fmt.Sprintf("%s/%d", p.Topic, p.Partition), known(p.Position), known(p.End), known(p.Lag),
				between(p.Oldest, s.Now), p.HeldCount, cmp.Or(p.Waiting, "-"))
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, l := range s.Listeners {
		if l.Problem != "" {
			fmt.Fprintf(out, "\n%s is waiting:\n%s\n", escapedLine(l.Name), indented(l.Problem))
		}
		printHeld(out, l, s.Now)
	}
	return nil
}

func printHeld(out io.Writer, l status.Listener, now time.Time) {
	shown, total := 0, 0
	for _, p := range l.Partitions {
		total += p.HeldCount
		for _, h := range p.Held[:min(len(p.Held), maxHeldShown-shown)] {
			at := status.Coordinates{Topic: p.Topic, Partition: p.Partition, Offset: h.Offset}.String()
			next := ""
			if !h.RetryAt.IsZero() {
				next = "; the next is in " + between(now, h.RetryAt)
			}
			fmt.Fprintf(out, "\n%s has held %s for %s, after %s%s:\n%s\n",
				escapedLine(l.Name), escapedLine(at), between(h.Since, now), counted(int64(h.Attempts), "attempt"), next, indented(h.Error))
			// Records that are held together mostly share their stack.
			if lines := strings.Split(tidyStack(h.Stack), "\n"); h.Stack != "" && shown == 0 {
				fmt.Fprintln(out, indented(strings.Join(lines[:min(len(lines), maxStackLines)], "\n")))
			}
			fmt.Fprintf(out, "  To give it up: hark skip %s %s\n", shellWord(l.Name), shellWord(at))
			shown++
		}
	}
	if total > shown {
		fmt.Fprintf(out, "\n%s holds %d more; see --json or the console.\n", escapedLine(l.Name), total-shown)
	}
}

// indented marks each line, so that none can pass for one of Hark's.
func indented(text string) string {
	return "  | " + strings.ReplaceAll(printable(text), "\n", "\n  | ")
}

var plainWord = regexp.MustCompile(`^[\w@/.,:-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(escapedLine(text), "'", `'\''`) + "'"
}

func known(offset int64) string {
	if offset < 0 {
		return "-"
	}
	return strconv.FormatInt(offset, 10)
}

func between(from, to time.Time) string {
	if from.IsZero() {
		return "-"
	}
	return max(to.Sub(from), 0).Round(time.Second).String()
}
