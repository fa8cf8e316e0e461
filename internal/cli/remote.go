package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hark/hark/internal/control"
)

// defaultHTTP is where run and dev listen, and where the steering commands call.
const defaultHTTP = "127.0.0.1:8080"

// A remote is the running process that a command steers.
type remote struct {
	*control.Client
	in *invocation
}

// steering completes a command that calls a running process.
func steering(in *invocation, command *cobra.Command, run func(ctx context.Context, process remote, args []string) error) *cobra.Command {
	address := command.Flags().String("http", defaultHTTP, "the process's `ADDR`, or the URL that its control API is mounted under")
	command.Long = cmp.Or(command.Long, command.Short+".") + "\n\n" +
		"The token is " + control.TokenVariable + ", or else the one that a process of this user on this host has generated."
	command.RunE = func(command *cobra.Command, args []string) error {
		base, err := control.ParseAddress(*address)
		if err != nil {
			return badUsage(fmt.Errorf("--http: %w", err))
		}
		client, err := control.Dial(command.Context(), base, in.token())
		if err != nil {
			return err
		}
		return run(command.Context(), remote{client, in}, args)
	}
	return command
}

func (in *invocation) token() string { return control.EnvironmentToken(in.getenv) }

// order posts a request that has no answer, and says that it is done.
func (r remote) order(ctx context.Context, route string, request any, done string) error {
	err := r.Call(ctx, route, request, nil)
	if err == nil {
		r.say("%s", done)
	}
	return err
}

func (r remote) say(format string, args ...any) {
	fmt.Fprintln(r.in.Stdout, escapedLine(fmt.Sprintf(format, args...)))
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// escapedLine is [printable] for text that must not pass for a line or a column of Hark's.
func escapedLine(text string) string { return lineBreaks.Replace(printable(text)) }
