package config_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark/config"
)

func loadConf(t *testing.T, text string, env map[string]string) (*config.Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("app.conf", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.LoadWithEnv("app.conf", func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	})
}

func TestLoadFlattensKafkaOverThePlatform(t *testing.T) {
	cfg, err := loadConf(t, `
		kafka = ${defaults} {
		  bootstrap.servers = ${?UNSET}
		  "client.id" = first
		  client { id = second }
		  "group.id" = own
		  "client.rack" = a
		  client.rack = null
		  acks = 1
		}
		defaults { group.id = inherited, max.poll.records = 7 }
		memory = 64MiB, grace = 10 seconds, commit-interval = 50`,
		map[string]string{"KAFKA_BROKERS": "platform:9092", "DIRIGIBLE_KAFKA_ACKS": "all"})
	if err != nil {
		t.Fatal(err)
	}
	want := "{acks=1 bootstrap.servers=platform:9092 client.id=second group.id=own max.poll.records=7}"
	if got := cfg.Kafka.String(); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if cfg.Memory != 64<<20 || cfg.Grace != 10*time.Second || cfg.CommitInterval != 50*time.Millisecond {
		t.Errorf("settings = %+v", cfg)
	}
}

func TestLoadErrors(t *testing.T) {
	for text, want := range map[string]string{
		"kafka {\n  client.id = a\n  client.id.prefix = b\n}": "app.conf:3:3: client.id: this name and a longer one that starts with it overwrite each other (the other is at app.conf:2:3)",
		"kafka.client.id.prefix = b\nkafka.client.id = a":     "app.conf:2:1: client.id: this name and a longer one",
		"kafka.groupId = a":              "app.conf:1:1: groupId: not a client property; did you mean group.id?",
		"kafka = yes":                    "app.conf:1:1: kafka: expected an object",
		"kafka.bootstrap.servers = [[]]": "bootstrap.servers[0]: expected a single value",
		"\nmemory = lots":                "app.conf:2:1: memory: expected a size",
		"grace = 0s":                     "app.conf:1:1: grace: must be above zero",
	} {
		if _, err := loadConf(t, text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestGetReadsAnApplicationsKeys(t *testing.T) {
	cfg, err := loadConf(t, "db {\n  pool = ${POOL}\n  \"read.only\" = on\n  ratio = 0.5\n  hosts = [a, b]\n  password = hunter2\n  gone = null\n}",
		map[string]string{"POOL": "8"})
	if err != nil {
		t.Fatal(err)
	}
	db := cfg.Get("db")
	pool, poolErr := db.Get("pool").Int()
	readOnly, readOnlyErr := cfg.Get(`db."read.only"`).Bool()
	ratio, ratioErr := db.Get("ratio").Float()
	hosts, hostsErr := db.Get("hosts").Texts()
	if err := errors.Join(poolErr, readOnlyErr, ratioErr, hostsErr); err != nil {
		t.Fatal(err)
	}
	if pool != 8 || !readOnly || ratio != 0.5 || !slices.Equal(hosts, []string{"a", "b"}) || db.Get("gone").Exists() {
		t.Errorf("read %v, %v, %v, %v", pool, readOnly, ratio, hosts)
	}
	for path, want := range map[string]string{
		"db.password": "app.conf:6:3: db.password: expected a whole number",
		"db.absent.x": "app.conf:1:1: db.absent.x: is not set",
		"db.pool.max": "app.conf:2:3: db.pool: expected an object in { }, found text",
		"db..pool":    `reading "db..pool" from the configuration`,
	} {
		if _, err := cfg.Get(path).Int(); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\n got %v\nwant %s", path, err, want)
		}
	}
	if new(config.Config).Get("db").Exists() {
		t.Error("a configuration with no file has a key")
	}
}
