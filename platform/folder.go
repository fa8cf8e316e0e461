// Package platform runs an app folder: a hark.conf, the scripts and URLs that it
// names as handlers, and Eclipse Dirigible's *.listener files.
//
// [Load] reads and checks a folder without connecting to anything. An [App] runs
// it, and offers Dirigible's Kafka calls to Go and to scripts.
//
// It may import script, avro, config and the root package.
package platform

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/script"
)

// ConfigFile is the name of a folder's configuration.
const ConfigFile = "hark.conf"

var topLevelKeys = []string{"kafka", "listeners", "startup", "configurations", "memory", "grace", "commit-interval"}

// A Folder is an app folder as it was when it was loaded.
type Folder struct {
	Dir    string
	Config *config.Config
	// Listeners are those of hark.conf, then those of the *.listener files.
	Listeners []ListenerConfig

	options LoadOptions
	startup []*script.Program
	// configurations are the values that scripts read through sdk/core.
	configurations map[string]string
}

// LoadOptions say what surrounds a folder. The zero value is ready to use.
type LoadOptions struct {
	// LookupEnv reads the environment. The default is [os.LookupEnv].
	LookupEnv func(name string) (string, bool)
	// Flags override hark.conf's client properties, its listeners' too.
	Flags config.Properties
	// Sandbox, unless it is empty, replaces every address and credential,
	// including those that scripts give.
	Sandbox config.Properties
	// FindBrokers returns bootstrap.servers for properties that name only ZooKeeper.
	// Without it, those are refused.
	FindBrokers func(config.Properties) (config.Properties, error)
}

// withBrokers adds to own the brokers that only ZooKeeper knows, if it has such on top of base.
func (o LoadOptions) withBrokers(base, own config.Properties) (config.Properties, error) {
	all := base.With(own)
	if o.FindBrokers == nil || !all.ZooKeeper().FindsBrokers || !all.Enabled() {
		return own, nil
	}
	found, err := o.FindBrokers(all)
	return own.With(found), err
}

// confine applies the sandbox.
func (o LoadOptions) confine(p config.Properties) config.Properties {
	if o.Sandbox.Identity() == "" {
		return p
	}
	return p.WithoutConnection().With(o.Sandbox)
}

// Load reads the folder and compiles its scripts. It runs none of them, and
// connects to nothing. Its error lists the faults, each with its file and line.
func Load(dir string, o LoadOptions) (*Folder, error) {
	if o.LookupEnv == nil {
		o.LookupEnv = os.LookupEnv
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; give the folder that holds %s, or make one with hark init", dir, ConfigFile)
	}
	f := &Folder{Dir: dir, options: o}
	listenerFiles, err := f.findListenerFiles()
	if err != nil {
		return nil, err
	}
	if err := f.readConfig(len(listenerFiles) > 0); err != nil {
		return nil, err
	}
	faults := []error{f.checkTopLevel(), f.readListeners(), f.readStartup(), f.readConfigurations()}
	for _, path := range listenerFiles {
		faults = append(faults, f.add(f.readListenerFile(path)))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if err := f.checkListeners(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Folder) readConfig(optional bool) (err error) {
	f.Config, err = config.LoadWithEnv(filepath.Join(f.Dir, ConfigFile), f.options.LookupEnv)
	if errors.Is(err, fs.ErrNotExist) {
		if !optional {
			return fmt.Errorf("%s has no %s and no *.listener file; make them with hark init", f.Dir, ConfigFile)
		}
		f.Config = new(config.Config)
		f.Config.Kafka, err = config.FromEnvironment(func(name string) string {
			value, _ := f.options.LookupEnv(name)
			return value
		})
	}
	if err != nil {
		return err
	}
	f.Config.Kafka, err = f.options.withBrokers(config.Properties{}, f.options.confine(f.Config.Kafka.With(f.options.Flags)))
	return err
}

// checkTopLevel allows a key of the user's own only where a substitution reads it.
func (f *Folder) checkTopLevel() error {
	fields, err := f.Config.Get("").Fields()
	faults := []error{err}
	for key, value := range fields {
		if !slices.Contains(topLevelKeys, key) && !value.Referenced() {
			faults = append(faults, value.Errorf("%w", unknownKey(key, topLevelKeys)))
		}
	}
	return errors.Join(faults...)
}

func (f *Folder) readListeners() error {
	fields, err := f.Config.Get("listeners").Fields()
	faults := []error{err}
	for name, block := range fields {
		faults = append(faults, f.add(f.readListener(name, block)))
	}
	return errors.Join(faults...)
}

func (f *Folder) readListener(name string, block config.Value) (ListenerConfig, error) {
	l := ListenerConfig{Name: name, Origin: block.Position()}
	entries, err := block.Entries()
	if err != nil {
		return l, err
	}
	properties, keys := splitEntries(entries, "kafka.")
	overrides, err := config.FromEntries(properties...)
	if err != nil {
		return l, err
	}
	if l.Kafka, err = f.options.withBrokers(f.Config.Kafka, f.options.confine(overrides.With(f.options.Flags))); err != nil {
		return l, err
	}
	if err := l.set(keys); err != nil {
		return l, err
	}
	return l, f.complete(&l, name)
}

func (f *Folder) add(l ListenerConfig, err error) error {
	if err != nil {
		return err
	}
	f.Listeners = append(f.Listeners, l)
	return f.compile(&f.Listeners[len(f.Listeners)-1])
}

func (f *Folder) readStartup() error {
	startup := f.Config.Get("startup")
	if !startup.Exists() {
		return nil
	}
	scripts, err := startup.List()
	if err != nil {
		scripts = []config.Value{startup}
	}
	for _, value := range scripts {
		path, err := value.Text()
		if err != nil {
			return err
		}
		file, err := f.findScript(path)
		if err != nil {
			return value.Errorf("%w", err)
		}
		program, err := script.Compile(f.Dir, file)
		if err != nil {
			return err
		}
		f.startup = append(f.startup, program)
	}
	return nil
}

func (f *Folder) readConfigurations() error {
	entries, err := f.Config.Get("configurations").Entries()
	f.configurations = map[string]string{}
	for _, e := range entries {
		f.configurations[e.Name] = e.Value
	}
	return err
}

// checkListeners applies the runtime's own rules, in a runtime whose gate never
// opens. Starting them one at a time tells which one is at fault.
func (f *Folder) checkListeners() error {
	runtime := hark.NewRuntime(f.Config, hark.Options{Logger: slog.New(slog.DiscardHandler), Gate: make(chan struct{})})
	defer runtime.Close()
	var formats formats
	for _, l := range f.Listeners {
		if _, err := formats.of(f, &l); err != nil && !l.Disabled {
			return err
		}
		l.Handler = neverCalled
		if err := runtime.Start(l.Listener); err != nil {
			return fmt.Errorf("%s: %w", l.Origin, err)
		}
	}
	return nil
}

// neverCalled is the handler of a listener that will not connect.
var neverCalled = hark.HandleBatch(func(context.Context, []hark.Record[[]byte]) error {
	return errors.New("the listener is disabled")
})
