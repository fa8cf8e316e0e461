package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hark/hark/internal/rpipe"
)

func rpipeCommand(in *invocation) *cobra.Command {
	return &cobra.Command{
		Use:    "r-pipe PROTOCOL",
		Short:  "Serve the R package over standard input and output",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] != rpipe.Version {
				return badUsage(fmt.Errorf("the R package speaks protocol %s and this binary %s; install both from one release", args[0], rpipe.Version))
			}
			surviveBrokenPipe()
			return rpipe.Serve(command.Context(), in.Stdin, in.Stdout, in.getenv)
		},
	}
}
