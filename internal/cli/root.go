// Package cli is the hark command: a file for each subcommand.
//
// A command gets its streams, environment and signals from a [Process] and never
// from package os, so tests run it in-process. It may import any package of Hark.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Process is what the operating system gives a command.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Environ holds "NAME=value" pairs, as [os.Environ] returns them.
	Environ []string
	// Stops delivers requests to stop. It may be nil.
	Stops <-chan os.Signal
	// Reloads subscribes to requests to reload. Only a command that can reload
	// calls it, so that a hang-up still ends the others. It may be nil.
	Reloads func() <-chan os.Signal
}

// An invocation is one run of a command.
type invocation struct {
	Process
	log *slog.Logger
	// hurry ends at the second request to stop. The command's own context ends
	// at the first, so what it does to wind down runs under this one.
	hurry context.Context
}

// commands lists the subcommands in the order that help shows them.
var commands = []func(*invocation) *cobra.Command{
	initCommand,
	devCommand,
	checkCommand,
	testCommand,
	runCommand,
	consumeCommand,
	produceCommand,
	offsetsCommand,
	rpipeCommand,
	statusCommand,
	startCommand,
	stopCommand,
	pauseCommand,
	resumeCommand,
	retryCommand,
	skipCommand,
	replayCommand,
	genCommand,
	versionCommand,
}

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command that args name and returns its exit code. Ending ctx is
// the same as a first request to stop.
func Main(ctx context.Context, args []string, p Process) int {
	hurry, cutShort := context.WithCancel(context.WithoutCancel(ctx))
	defer cutShort()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for _, react := range []func(){stop, cutShort} {
			select {
			case <-p.Stops:
				react()
			case <-hurry.Done():
				return
			}
		}
	}()

	in := &invocation{Process: p, hurry: hurry}
	root := rootCommand(in)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	fmt.Fprintln(p.Stderr, "hark:", printable(err.Error()))
	if in.log == nil { // the command line did not parse
		fmt.Fprintf(p.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return exitUsage
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitFailed
}

func rootCommand(in *invocation) *cobra.Command {
	root := &cobra.Command{
		Use:           "hark",
		Short:         "Turn a Kafka topic and a function into a production consumer",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(in.Stdin)
	root.SetOut(in.Stdout)
	root.SetErr(in.Stderr)

	var logging logFlags
	logging.register(root.PersistentFlags())
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) (err error) {
		// Cobra would check these later, when an error no longer means bad usage.
		if err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
			return err
		}
		in.log, err = logging.logger(in, command.Annotations["log"] == readByPeople["log"])
		return err
	}
	for _, command := range commands {
		root.AddCommand(command(in))
	}
	return root
}

func init() { cobra.EnableCommandSorting = false }

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// badUsage marks err as a fault in the command line or the configuration, which
// exits with 2. A nil error stays nil.
func badUsage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func (p Process) lookupEnv(name string) (string, bool) {
	for _, pair := range slices.Backward(p.Environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

func (p Process) getenv(name string) string {
	value, _ := p.lookupEnv(name)
	return value
}
