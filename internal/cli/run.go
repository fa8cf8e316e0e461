package cli

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/hark/hark/config"
	"github.com/hark/hark/platform"
)

// gcPercent is below Go's 100, because the heap is mostly fetched bytes: they cost
// nothing to scan, and much to keep.
const gcPercent = 40

func runCommand(in *invocation) *cobra.Command {
	var c connection
	var web site
	command := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Run an app folder's listeners",
		Long: "Run the listeners and startup scripts of an app folder.\n\n" +
			"SIGHUP reloads the folder. SIGTERM or Ctrl-C drains, commits and exits; a second one cuts that short.",
		Example: "  hark run orders -b localhost:9092\n  hark run orders -F client.properties",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			c.findBrokers = brokerFinder(command.Context())
			folder, err := c.folder(in, args, config.Properties{})
			if err != nil {
				return err
			}
			if in.getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			options := appOptions(in)
			options.BeforeListen = carryOffsetsOver(in)
			flush, err := startTracing(command.Context(), in, &options)
			if err != nil {
				return err
			}
			defer flush()
			return serve(command.Context(), in, platform.New(folder, options), &web)
		},
	}
	c.register(command)
	web.register(command)
	return command
}

func appOptions(in *invocation) platform.Options {
	return platform.Options{Logger: in.log, Stdout: in.Stdout, Stderr: in.Stderr, Environ: append([]string{}, in.Environ...)}
}

// serve runs an app until ctx ends, and then drains it. The tasks run beside it
// from the moment it has started. One that fails ends the command.
func serve(ctx context.Context, in *invocation, app *platform.App, web *site, tasks ...func(context.Context) error) error {
	var reloads <-chan os.Signal
	if in.Reloads != nil {
		reloads = in.Reloads()
	}
	closeSite, err := web.open(in, app)
	if err != nil {
		return errors.Join(err, app.Shutdown(in.hurry))
	}
	defer closeSite() //nolint:errcheck // the process is ending
	if err = startApp(ctx, app); err == nil {
		web.started.Store(true)
		if len(app.Listeners()) == 0 {
			in.log.Warn("no listener is running; add one under listeners in " + platform.ConfigFile)
		}
		group, ctx := errgroup.WithContext(ctx)
		for _, task := range tasks {
			group.Go(func() error { return task(ctx) })
		}
		for ctx.Err() == nil {
			select {
			case <-reloads:
				reload(ctx, in, app)
			case <-ctx.Done():
			}
		}
		err = group.Wait()
	}
	if ctx.Err() != nil {
		err = nil // whatever was under way was only interrupted
		in.log.Info("stopping: calls in progress may finish; ask again to cut them short")
	}
	return errors.Join(err, app.Shutdown(in.hurry))
}

func startApp(ctx context.Context, app *platform.App) error {
	err := app.Start(ctx)
	if _, ok := errors.AsType[platform.ConfigError](err); ok {
		return badConfig(err)
	}
	return err
}

func reload(ctx context.Context, in *invocation, app *platform.App) (ok bool) {
	if err := app.Reload(ctx); err != nil {
		in.log.Error("reloading failed, so the last good version keeps running", "error", err)
		return false
	}
	in.log.Info("reloaded")
	return true
}
