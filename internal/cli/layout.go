package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/lines"
)

// outagePatience is how long a command that has an end waits for a broker or the registry.
const outagePatience = 2 * time.Minute

// layoutFlags say what a line holds, for consume and produce alike.
type layoutFlags struct {
	key, value string
	whole      bool
}

func (f *layoutFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.whole, "json", false, "a line is a whole record in JSON, with binary as tagged base64")
	flags.StringVar(&f.value, "value", "", "the values' `FORMAT`: string, bytes, json, avro, int, long or double")
	flags.StringVar(&f.key, "key", "", "the keys' `FORMAT`; without --json, a line is then a key, a tab and a value")
}

func (f *layoutFlags) layout(properties config.Properties) (lines.Layout, error) {
	named := func(flag, name string) (format.Format, error) {
		if name == "" {
			return nil, nil
		}
		side, err := format.Named(name, func() (format.Format, error) { return format.NewAvro(properties) })
		if err != nil {
			return nil, badUsage(fmt.Errorf("--%s: %w", flag, err))
		}
		return side, nil
	}
	l := lines.Layout{Whole: f.whole}
	var err error
	if l.Key, err = named("key", f.key); err == nil {
		l.Value, err = named("value", f.value)
	}
	return l, err
}
