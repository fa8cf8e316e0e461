package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hark/hark/internal/control"
	"github.com/hark/hark/status"
)

func startCommand(in *invocation) *cobra.Command {
	var request control.Start
	command := &cobra.Command{
		Use:     "start TOPIC HANDLER",
		Short:   "Make a running process listen to a topic with one of its scripts",
		Example: `  hark start orders /shop/on-order.ts --config '{"group.id": "billing"}'`,
		Args:    cobra.ExactArgs(2),
	}
	command.Flags().StringVar((*string)(&request.Configuration), "config", "", "client properties and hark.* listener keys, as a `JSON` object")
	command.Flags().Int32Var(&request.TimeoutMs, "timeout", 0, "Dirigible's bound on one poll, in `MS`; it never delays a record or a stop")
	return steering(in, command, func(ctx context.Context, process remote, args []string) error {
		request.Topic, request.Handler = args[0], args[1]
		return process.order(ctx, "start", request, fmt.Sprintf("Listening to %s with %s.", args[0], args[1]))
	})
}

func stopCommand(in *invocation) *cobra.Command {
	var request control.Stop
	command := &cobra.Command{
		Use:   "stop TOPIC",
		Short: "Stop a listener that start or a script has started",
		Long: "Stop the listener that start or a script has started with the same configuration, and wait\n" +
			"until it has drained and committed. For a listener of hark.conf, use pause.",
		Args: cobra.ExactArgs(1),
	}
	command.Flags().StringVar((*string)(&request.Configuration), "config", "", "the `JSON` configuration that it was started with")
	return steering(in, command, func(ctx context.Context, process remote, args []string) error {
		request.Topic = args[0]
		var stopped control.Stopped
		if err := process.Call(ctx, "stop", request, &stopped); err != nil {
			return err
		}
		for _, name := range stopped.Listeners {
			process.say("Stopped %s.", name)
		}
		if len(stopped.Listeners) == 0 {
			process.say("Nothing was started for %s with this configuration. For a listener of hark.conf, use pause.", args[0])
		}
		return nil
	})
}

func pauseCommand(in *invocation) *cobra.Command {
	return steering(in, &cobra.Command{
		Use:   "pause LISTENER",
		Short: "Start no more of a listener's calls",
		Long: "Start no more of a listener's calls in one process. The listener keeps its partitions,\n" +
			"and the pause lasts through rebalances, until resume or a restart.",
		Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, process remote, args []string) error {
		return process.order(ctx, "pause", control.Target{Listener: args[0]}, "Paused "+args[0]+".")
	})
}

func resumeCommand(in *invocation) *cobra.Command {
	return steering(in, &cobra.Command{Use: "resume LISTENER", Short: "End a listener's pause", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, process remote, args []string) error {
			return process.order(ctx, "resume", control.Target{Listener: args[0]}, "Resumed "+args[0]+".")
		})
}

func retryCommand(in *invocation) *cobra.Command {
	return steering(in, &cobra.Command{Use: "retry LISTENER", Short: "Run a listener's held records now", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, process remote, args []string) error {
			var retried control.Retried
			err := process.Call(ctx, "retry", control.Target{Listener: args[0]}, &retried)
			if err == nil {
				process.say("Retrying %s.", counted(int64(retried.Records), "held record"))
			}
			return err
		})
}

func skipCommand(in *invocation) *cobra.Command {
	var request control.Skip
	command := &cobra.Command{
		Use:     "skip LISTENER TOPIC/PARTITION@OFFSET",
		Short:   "Give up a held record",
		Long:    "Give up a held record. The process logs that, and dead-letters the record if it has a topic for that.",
		Example: "  hark skip orders orders/3@1042",
		Args: cobra.MatchAll(cobra.ExactArgs(2), func(_ *cobra.Command, args []string) error {
			_, err := status.ParseCoordinates(args[1])
			return err
		}),
	}
	command.Flags().BoolVar(&request.Discard, "discard", false, "do not dead-letter it")
	return steering(in, command, func(ctx context.Context, process remote, args []string) error {
		request.Listener, request.Record = args[0], args[1]
		var skipped control.Skipped
		switch err := process.Call(ctx, "skip", request, &skipped); {
		case err != nil:
			return err
		case skipped.DeadLetter != "":
			process.say("Skipping %s, once it is in %s.", request.Record, skipped.DeadLetter)
		default:
			process.say("Skipping %s, with no dead letter.", request.Record)
		}
		return nil
	})
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
