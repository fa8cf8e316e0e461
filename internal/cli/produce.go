package cli

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/broker"
	"github.com/hark/hark/internal/lines"
)

func produceCommand(in *invocation) *cobra.Command {
	var (
		c         connection
		layout    layoutFlags
		partition int32
		sender    = lines.Import{Patience: outagePatience}
	)
	command := &cobra.Command{
		Use:   "produce TOPIC",
		Short: "Send the lines of standard input to a topic",
		Long: "Send each line that is not empty as a value, as its bytes are unless a format is given.\n" +
			"With --value avro, a line is JSON for the latest schema of the subject TOPIC-value.\n" +
			"With --json, a record keeps its key, headers, timestamp and partition.",
		Example: "  echo hello | hark produce greetings -b kafka:9092\n" +
			"  hark produce orders -F client.properties --value avro < orders.jsonl\n" +
			`  echo '{"key":"k1","value":null}' | hark produce orders --json`,
		Args:        cobra.ExactArgs(1),
		Annotations: readByPeople,
		RunE: func(command *cobra.Command, args []string) error {
			cfg, err := c.resolved(command.Context(), in)
			if err != nil {
				return err
			}
			if sender.Layout, err = layout.layout(cfg.Kafka); err != nil {
				return err
			}
			if sender.Topic, sender.Logger = args[0], in.log; command.Flags().Changed("partition") {
				sender.Partition = &partition
			}
			return produce(command.Context(), in, cfg, &sender)
		},
	}
	c.registerWithApp(command)
	layout.register(command)
	flags := command.Flags()
	flags.Int32VarP(&partition, "partition", "p", 0, "send every record to `PARTITION`")
	flags.BoolVar(&sender.Repartition, "repartition", false, "with --json, choose partitions by key, whatever the records say")
	flags.BoolVar(&sender.KeepGoing, "keep-going", false, "report and pass over bad lines")
	command.MarkFlagsMutuallyExclusive("partition", "repartition")
	return command
}

func produce(ctx context.Context, in *invocation, cfg *config.Config, sender *lines.Import) error {
	// The heap is small and turns over fast; this spaces collections out, and is never resident.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	client, err := broker.Connect(ctx, cfg.Kafka)
	if err != nil {
		return err
	}
	sender.Partitions, err = broker.Partitions(ctx, client, sender.Topic)
	if client.Close(); err != nil {
		return err
	}
	if p := sender.Partition; p != nil && (*p < 0 || *p >= sender.Partitions) {
		return fmt.Errorf("topic %q has no partition %d; it has 0 to %d", sender.Topic, *p, sender.Partitions-1)
	}
	bulk, err := config.NewProperties(map[string]string{"linger.ms": "5", "buffer.memory": fmt.Sprint(64 << 20)})
	if err != nil {
		return err
	}
	cfg.Kafka = bulk.With(cfg.Kafka)
	runtime := hark.NewRuntime(cfg, hark.Options{Logger: in.log})
	defer func() { _ = runtime.Shutdown(in.hurry) }() // each send has reported its own outcome
	producer, err := runtime.Producer(config.Properties{})
	if err != nil {
		return badUsage(err)
	}
	if file, ok := in.Stdin.(io.Writer); ok && isTerminal(file) {
		fmt.Fprintln(in.Stderr, "Type one record a line, and end with Ctrl-D.")
	}
	if err := sender.Run(ctx, in.hurry, in.Stdin, producer); err != nil {
		return fmt.Errorf("%w (records sent: %d)", err, sender.Sent.Load())
	}
	if passed := sender.Passed.Load(); passed > 0 {
		return fmt.Errorf("bad lines were passed over: %d (records sent: %d)", passed, sender.Sent.Load())
	}
	return nil
}
