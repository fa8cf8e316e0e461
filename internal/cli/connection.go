package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hark/hark/config"
	"github.com/hark/hark/platform"
)

// connection holds the flags of every command that connects to a cluster.
type connection struct {
	config.Flags
	app string
	// findBrokers is set by the commands that run a folder against its own cluster.
	findBrokers func(config.Properties) (config.Properties, error)
}

// register adds -b, -X and -F.
func (c *connection) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&c.Brokers, "brokers", "b", "", "bootstrap brokers, as `HOST:PORT,...`")
	flags.StringArrayVarP(&c.Settings, "property", "X", nil, "a client property, as `NAME=VALUE`; may be repeated")
	flags.StringArrayVarP(&c.Files, "properties", "F", nil, "a `FILE` of client properties: Java's format, or JSON if it ends in .json")
}

// registerWithApp also adds --app, for a command that takes no folder of its own.
func (c *connection) registerWithApp(command *cobra.Command) {
	c.register(command)
	command.Flags().StringVar(&c.app, "app", "", "borrow the settings of the app folder `DIR`")
}

// config stacks the platform's environment, --app and the flags, and logs any
// warnings. Its errors are bad usage.
func (c *connection) config(in *invocation) (cfg *config.Config, err error) {
	if c.app != "" {
		cfg, err = config.LoadWithEnv(filepath.Join(c.app, platform.ConfigFile), in.lookupEnv)
	} else {
		cfg = new(config.Config)
		cfg.Kafka, err = config.FromEnvironment(in.getenv)
	}
	if err != nil {
		return nil, badUsage(err)
	}
	flags, err := c.Properties()
	if err != nil {
		return nil, badUsage(err)
	}
	cfg.Kafka = cfg.Kafka.With(flags)
	for _, warning := range cfg.Kafka.Warnings() {
		in.log.Warn(warning)
	}
	return cfg, nil
}

// folder loads the app folder that args name, else the current one, under the
// flags. A sandbox that is not empty replaces its addresses and credentials.
// Errors are bad usage.
func (c *connection) folder(in *invocation, args []string, sandbox config.Properties) (*platform.Folder, error) {
	flags, err := c.Properties()
	if err != nil {
		return nil, badUsage(err)
	}
	folder, err := platform.Load(folderArg(args), platform.LoadOptions{
		LookupEnv: in.lookupEnv, Flags: flags, Sandbox: sandbox, FindBrokers: c.findBrokers,
	})
	return folder, badConfig(err)
}

func folderArg(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}
