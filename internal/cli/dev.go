package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/sample"
	"github.com/hark/hark/platform"
)

func devCommand(in *invocation) *cobra.Command {
	var c connection
	var web site
	command := &cobra.Command{
		Use:   "dev [DIR]",
		Short: "Run an app folder on an embedded broker, and reload it on save",
		Long: "Run an app folder on a broker and a schema registry inside this process. Configured addresses\n" +
			"and credentials are not used, and nothing is kept afterwards.\n\n" +
			"Each schemas/SUBJECT.avsc is registered, and each line of samples/TOPIC.jsonl is produced.\n" +
			"Saving a script or hark.conf reloads it. Saving a samples file produces it again.",
		Example:     "  hark dev examples/orders",
		Args:        cobra.MaximumNArgs(1),
		Annotations: readByPeople,
		RunE: func(command *cobra.Command, args []string) error {
			if c.Brokers != "" {
				return badUsage(errors.New("dev has a broker of its own; use hark run to connect to another"))
			}
			options := appOptions(in)
			flush, err := startTracing(command.Context(), in, &options)
			if err != nil {
				return err
			}
			defer flush()
			d, err := openDev(in, &c, args, options)
			defer d.close()
			if err != nil {
				return err
			}
			web.produce = d.produceTyped
			return serve(command.Context(), in, d.app, &web, d.run)
		},
	}
	c.register(command)
	command.Flag("brokers").Hidden = true
	web.register(command)
	return command
}

// dev is a running hark dev.
type dev struct {
	in      *invocation
	sandbox *sandbox
	broker  *harktest.Broker
	watcher *watcher
	app     *platform.App
	topics  sync.Map // those that exist
}

// openDev returns a dev that must be closed, after an error too.
func openDev(in *invocation, c *connection, args []string, options platform.Options) (d *dev, err error) {
	d = &dev{in: in}
	if d.sandbox, err = openSandbox(folderArg(args)); err != nil {
		return d, err
	}
	if d.broker, err = harktest.StartBroker(); err != nil {
		return d, err
	}
	// Under "latest", a listener would miss the samples.
	local, err := config.NewProperties(map[string]string{"bootstrap.servers": d.broker.Addr(), "auto.offset.reset": "earliest"})
	if err != nil {
		return d, err
	}
	folder, err := c.folder(in, args, d.sandbox.Properties().With(local))
	if err != nil {
		return d, err
	}
	if d.watcher, err = watch(folder); err != nil {
		return d, err
	}
	// Before the listeners start, so that a pattern finds these topics at once.
	files, err := sample.Files(folder.Dir)
	if err != nil {
		return d, badUsage(err)
	}
	for _, file := range files {
		d.ensureTopics(file.Topic)
	}

	options.OnListen = func(l platform.ListenerConfig) { d.ensureTopics(append([]string{l.DeadLetter}, l.Topics...)...) }
	options.OnSend = func(_ context.Context, m hark.Message) bool {
		d.ensureTopics(m.Topic)
		return false
	}
	d.app = platform.New(folder, options)
	in.log.Info("started an embedded broker and schema registry", "brokers", d.broker.Addr(), "registry", d.sandbox.URL())
	return d, nil
}

func (d *dev) close() {
	if d.watcher != nil {
		d.watcher.Close()
	}
	if d.broker != nil {
		d.broker.Close()
	}
	if d.sandbox != nil {
		d.sandbox.Close()
	}
}

// ensureTopics gives each topic one partition, so that samples keep their order.
func (d *dev) ensureTopics(topics ...string) {
	for _, topic := range topics {
		if _, exists := d.topics.Load(topic); !exists && topic != "" {
			_ = d.broker.CreateTopic(topic, 1) // it exists, or whoever uses the name is told what is wrong
			d.topics.Store(topic, true)
		}
	}
}

// run produces the samples, and then follows the folder's changes.
func (d *dev) run(ctx context.Context) error {
	var reports sync.WaitGroup
	defer reports.Wait()
	produce := func(wanted func(sample.File) bool) error {
		topics, err := d.produceSamples(ctx, wanted)
		if len(topics) > 0 && err == nil {
			reports.Go(func() { d.reportWhenFinished(ctx, topics) })
		}
		return err
	}
	if err := d.watcher.follow(d.app.Sources()); err != nil {
		return err
	}
	if err := produce(func(sample.File) bool { return true }); err != nil {
		return err
	}
	for {
		saved, err := d.watcher.next(ctx)
		if err != nil {
			return err
		}
		isSample := func(path string) bool { return strings.HasSuffix(path, ".jsonl") }
		if slices.ContainsFunc(saved, func(path string) bool { return !isSample(path) }) {
			if err := d.reload(ctx); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(saved, isSample) {
			continue
		}
		if err := produce(func(file sample.File) bool { return slices.Contains(saved, realPath(file.Path)) }); err != nil {
			d.in.log.Error("the samples were not produced", "error", err)
		}
	}
}

// reload follows a save. That was most likely to mend whatever holds a record, so
// the record does not sit out its delay.
func (d *dev) reload(ctx context.Context) error {
	if err := d.sandbox.registerSchemas(); err != nil {
		d.in.log.Error("the schemas were not registered, so the last good ones stay", "error", err)
	}
	if reload(ctx, d.in, d.app) {
		for _, l := range d.app.Listeners() {
			_, _ = d.app.Runtime().Retry(l.Name) // it fails only if the listener has just stopped
		}
	}
	return d.watcher.follow(d.app.Sources())
}

// produceSamples returns the topics that it wrote to.
func (d *dev) produceSamples(ctx context.Context, wanted func(sample.File) bool) (topics []string, err error) {
	files, err := sample.Files(d.sandbox.dir)
	if err != nil {
		return nil, badUsage(err)
	}
	for _, file := range files {
		if !wanted(file) {
			continue
		}
		samples, err := d.sandbox.read(ctx, file, d.app.Listeners())
		if err != nil {
			return nil, err
		}
		d.in.log.Info("producing samples", "file", file.Path, "topic", file.Topic, "records", len(samples))
		if err := d.produce(ctx, samples...); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		topics = append(topics, file.Topic)
	}
	return topics, nil
}

func (d *dev) produce(ctx context.Context, samples ...sample.Sample) error {
	messages := make([]hark.Message, len(samples))
	for i, s := range samples {
		messages[i] = hark.Message{Topic: s.Topic, Key: s.Key, Value: s.Value, Headers: s.Headers, Timestamp: s.Timestamp}
	}
	return d.broker.Produce(ctx, messages...)
}

// produceTyped sends what was typed in the console's form. An empty key is none.
func (d *dev) produceTyped(ctx context.Context, topic, key, value string) error {
	formats, err := d.sandbox.formats(topic, d.app.Listeners())
	if err != nil {
		return err
	}
	record, err := sample.File{Topic: topic}.Encode(ctx, formats, []byte(value))
	if err != nil {
		return err
	}
	if key != "" {
		if record.Key = []byte(key); formats.Key != nil {
			if record.Key, err = formats.Key.Encode(ctx, record.KeyPayload()); err != nil {
				return fmt.Errorf("the key: %w", err)
			}
		}
	}
	return d.produce(ctx, sample.Sample{Record: record})
}

// reportWhenFinished says nothing while a sample is held: the listener's own log does.
func (d *dev) reportWhenFinished(ctx context.Context, topics []string) {
	listeners := d.app.Listeners()
	for _, topic := range topics {
		read := false
		for _, l := range listeners {
			if l.Disabled || !l.Reads(topic) {
				continue
			}
			if read = true; d.broker.WaitFinished(ctx, l.Group, topic) != nil {
				return
			}
		}
		if !read {
			d.in.log.Warn("no listener reads these samples; name their file after a listener's topic", "topic", topic)
		}
	}
	var handled, deadLettered int64
	for _, l := range d.app.Runtime().Status().Listeners {
		handled, deadLettered = handled+l.Totals.Handled, deadLettered+l.Totals.DeadLettered
	}
	d.in.log.Info("the samples are finished; save a file to reload it, or press Ctrl-C to stop", "handled", handled, "dead_lettered", deadLettered)
}
