package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/probe"
	"github.com/hark/hark/platform"
)

func checkCommand(in *invocation) *cobra.Command {
	var c connection
	var offline bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Check an app folder's configuration, scripts and access",
		Long: "Print the configuration in force, with each value's origin and no secrets, and load the handlers.\n" +
			"Then try the brokers, TLS, login, topics, groups, dead-letter topics and registry.\n\n" +
			"It calls no handler, joins no group and writes nothing, so it is safe beside a running service.",
		Example:     "  hark check orders -F client.properties\n  hark check orders --offline",
		Args:        cobra.MaximumNArgs(1),
		Annotations: readByPeople,
		RunE: func(command *cobra.Command, args []string) error {
			if timeout <= 0 {
				return badUsage(errors.New("--timeout must be above zero"))
			}
			if c.findBrokers = brokerFinder(command.Context()); offline {
				c.findBrokers = unknownBrokers
			}
			folder, err := c.folder(in, args, config.Properties{})
			if err != nil {
				return err
			}
			printSettings(in.Stdout, folder)
			access, err := probe.New(folder)
			if err != nil {
				return badUsage(err)
			}
			report := checkReport{out: in.Stdout}
			report.addWarnings(folder)
			if err := probe.Handlers(command.Context(), folder, in.Environ, timeout, report.add); err != nil {
				return badUsage(err)
			}
			if !offline {
				access.Run(command.Context(), timeout, report.add)
			}
			if command.Context().Err() != nil {
				return errors.New("interrupted before the checks had ended")
			}
			return report.conclude()
		},
	}
	c.register(command)
	command.Flags().BoolVar(&offline, "offline", false, "check the configuration and scripts, but connect to nothing")
	command.Flags().DurationVar(&timeout, "timeout", 10*time.Second, "how long to wait for each step")
	return command
}

// printSettings prints what was set, and the defaults that say where a listener reads from.
func printSettings(out io.Writer, folder *platform.Folder) {
	var own []config.Entry
	for _, name := range []string{"memory", "grace", "commit-interval"} {
		value := folder.Config.Get(name)
		if text, err := value.Text(); err == nil {
			own = append(own, config.Entry{Name: name, Value: text, Origin: value.Position()})
		}
	}
	printEntries(out, "Settings", own)

	kafka := folder.Config.Kafka
	shared := kafka.Entries()
	for _, fallback := range []config.Entry{
		{Name: "bootstrap.servers", Value: strings.Join(kafka.Brokers(), ",")},
		{Name: "security.protocol", Value: "PLAINTEXT"},
		{Name: "auto.offset.reset", Value: kafka.Consumer().Reset},
	} {
		if kafka.Get(fallback.Name) == "" {
			shared = append(shared, fallback)
		}
	}
	printEntries(out, "Client properties", shared)

	for _, l := range folder.Listeners {
		entries := slices.Clone(l.Entries)
		for _, derived := range []config.Entry{{Name: "group", Value: l.Group}, {Name: "key", Value: l.Key}, {Name: "value", Value: l.Value}} {
			if !slices.ContainsFunc(entries, func(e config.Entry) bool { return e.Name == derived.Name }) {
				entries = append(entries, derived)
			}
		}
		for _, override := range l.Kafka.Entries() {
			if !slices.Contains(shared, override) {
				override.Name = "kafka." + override.Name
				entries = append(entries, override)
			}
		}
		printEntries(out, "Listener "+l.Name, entries)
	}
}

func printEntries(out io.Writer, title string, entries []config.Entry) {
	if len(entries) == 0 {
		return
	}
	fmt.Fprintln(out, oneLine(title))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, e := range entries {
		if e.Origin == "" {
			e.Origin = "default"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", oneLine(e.Name), oneLine(e.Value), oneLine(e.Origin))
	}
	table.Flush()
	fmt.Fprintln(out)
}

// oneLine keeps a value or a server's words from forging a line of the report.
func oneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }

// A checkReport prints results as they come, and counts them.
type checkReport struct {
	out                io.Writer
	failures, warnings int
}

func (r *checkReport) addWarnings(folder *platform.Folder) {
	warnings := folder.Config.Kafka.Warnings()
	for _, l := range folder.Listeners {
		warnings = append(warnings, folder.Config.Kafka.With(l.Kafka).Warnings()...)
	}
	slices.Sort(warnings)
	for _, warning := range slices.Compact(warnings) {
		r.add(probe.Result{Verdict: probe.Warning, Subject: "properties", Detail: warning})
	}
}

func (r *checkReport) add(result probe.Result) {
	fmt.Fprintf(r.out, "%-4s  %s: %s\n", result.Verdict, oneLine(result.Subject), oneLine(result.Detail))
	if result.Cause != "" {
		fmt.Fprintf(r.out, "      Likely cause: %s.\n", oneLine(result.Cause))
	}
	switch result.Verdict {
	case probe.Failed:
		r.failures++
	case probe.Warning:
		r.warnings++
	default:
	}
}

func (r *checkReport) conclude() error {
	if r.failures > 0 {
		return errors.New(probe.Count(r.failures, "check") + " failed")
	}
	summary := "All checks passed"
	if r.warnings > 0 {
		summary += ", with " + probe.Count(r.warnings, "warning")
	}
	fmt.Fprintf(r.out, "\n%s.\n", summary)
	return nil
}
