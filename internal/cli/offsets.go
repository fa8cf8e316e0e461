package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hark/hark/internal/offsets"
	"github.com/hark/hark/seek"
)

type offsetsFlags struct {
	connection
	partitions      []int32
	reset           placeFlag
	execute, asJSON bool
}

func offsetsCommand(in *invocation) *cobra.Command {
	var f offsetsFlags
	command := &cobra.Command{
		Use:   "offsets GROUP [TOPIC...]",
		Short: "Show or reset a group's offsets",
		Long: "Show where a group stands in each partition, and its lag to the last stable offset.\n" +
			"--reset is a dry run without --execute, and is refused while the group has members.\n\n" + placeHelp,
		Example: "  hark offsets billing -b kafka:9092\n" +
			"  hark offsets billing orders --reset 2h --execute",
		Args:        cobra.MinimumNArgs(1),
		Annotations: readByPeople,
		RunE: func(command *cobra.Command, args []string) error {
			if f.execute && f.reset.Kind == seek.Unset {
				return badUsage(errors.New("--execute needs --reset PLACE"))
			}
			if args[0] == "" {
				return badUsage(errors.New("the group's name is empty"))
			}
			return f.run(command.Context(), in, args[0], args[1:])
		},
	}
	f.registerWithApp(command)
	flags := command.Flags()
	flags.Int32SliceVarP(&f.partitions, "partition", "p", nil, "only `PARTITION`; may be repeated")
	flags.Var(&f.reset, "reset", "move the offsets to this place")
	flags.BoolVar(&f.execute, "execute", false, "commit what --reset shows")
	flags.BoolVar(&f.asJSON, "json", false, "write a line of JSON for each partition")
	return command
}

func (f *offsetsFlags) run(ctx context.Context, in *invocation, name string, topics []string) error {
	cfg, err := f.resolved(ctx, in)
	if err != nil {
		return err
	}
	group, err := offsets.Open(ctx, cfg.Kafka, name)
	if err != nil {
		return err
	}
	defer group.Close()
	positions, err := group.Positions(ctx, topics...)
	if err != nil {
		return err
	}
	if positions, err = f.chosen(positions); err != nil {
		return err
	}
	if f.reset.Kind == seek.Unset {
		return writeOffsets(in.Stdout, f.asJSON, "LAG\tMEMBER", positions, func(p offsets.Position) string {
			return offsetCells(p) + "\t" + orDash(p.Lag) + "\t" + cmp.Or(printable(p.Member), "-")
		})
	}

	moves, err := group.Plan(ctx, positions, f.reset.Place, in.log)
	if err == nil && f.execute {
		err = group.Apply(ctx, moves)
	}
	if err != nil {
		return err
	}
	err = writeOffsets(in.Stdout, f.asJSON, "NEW\tNEW LAG", moves, func(m offsets.Move) string {
		return fmt.Sprintf("%s\t%d\t%d", offsetCells(m.Position), m.To, max(m.End-m.To, 0))
	})
	if f.execute {
		fmt.Fprintln(in.Stderr, "The new offsets are committed.")
	} else {
		fmt.Fprintln(in.Stderr, "This was a dry run. Add --execute to commit the new offsets.")
	}
	return err
}

func (f *offsetsFlags) chosen(positions []offsets.Position) ([]offsets.Position, error) {
	for _, wanted := range f.partitions {
		if !slices.ContainsFunc(positions, func(p offsets.Position) bool { return p.Partition == wanted }) {
			return nil, fmt.Errorf("there is no partition %d", wanted)
		}
	}
	return slices.DeleteFunc(positions, func(p offsets.Position) bool {
		return len(f.partitions) > 0 && !slices.Contains(f.partitions, p.Partition)
	}), nil
}

func writeOffsets[Row any](out io.Writer, asJSON bool, lastHeadings string, rows []Row, cells func(Row) string) error {
	if asJSON {
		for _, row := range rows {
			if err := json.NewEncoder(out).Encode(row); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOPIC\tPARTITION\tSTART\tEND\tCOMMITTED\t"+lastHeadings)
	for _, row := range rows {
		fmt.Fprintln(table, cells(row))
	}
	return table.Flush()
}

func offsetCells(p offsets.Position) string {
	committed := orDash(p.Committed)
	if p.InZooKeeper {
		committed += " (ZooKeeper)"
	}
	return fmt.Sprintf("%s\t%d\t%d\t%d\t%s", p.Topic, p.Partition, p.Start, p.End, committed)
}

func orDash(n *int64) string {
	if n == nil {
		return "-"
	}
	return fmt.Sprint(*n)
}
