package config

import (
	"errors"
	"os"
	"time"

	"github.com/hark/hark/internal/hocon"
)

// Load reads a HOCON file, such as hark.conf or a service's application.conf.
// Its kafka block overrides the platform's environment. The keys memory, grace
// and commit-interval fill their fields; all others are left for [Config.Get].
func Load(path string) (*Config, error) {
	return LoadWithEnv(path, os.LookupEnv)
}

// LoadWithEnv is [Load] with another environment than the process's.
func LoadWithEnv(path string, lookupEnv func(name string) (string, bool)) (*Config, error) {
	tree, err := hocon.ParseFile(path, lookupEnv)
	if err != nil {
		return nil, err
	}
	cfg := &Config{file: Value{tree: tree, at: path}}

	platform, platformErr := FromEnvironment(func(name string) string {
		value, _ := lookupEnv(name)
		return value
	})
	kafka, kafkaErr := cfg.Get("kafka").Properties()
	cfg.Kafka = platform.With(kafka)

	err = errors.Join(platformErr, kafkaErr,
		readPositive(cfg.Get("memory"), Value.Size, &cfg.Memory),
		readPositive(cfg.Get("grace"), Value.Duration, &cfg.Grace),
		readPositive(cfg.Get("commit-interval"), Value.Duration, &cfg.CommitInterval))
	if err != nil {
		return nil, err
	}
	return cfg, nil
}

// readPositive refuses zero, which in a [Config] would silently mean the default.
func readPositive[T int64 | time.Duration](v Value, read func(Value) (T, error), into *T) (err error) {
	if !v.Exists() {
		return nil
	}
	if *into, err = read(v); err == nil && *into <= 0 {
		return v.Errorf("must be above zero; remove it for the default")
	}
	return err
}

// Get returns the value at a path, such as "database.pool-size", in the file
// that [Load] read. The empty path gives the whole file.
func (c *Config) Get(path string) Value { return c.file.Get(path) }
