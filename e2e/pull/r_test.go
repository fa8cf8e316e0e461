package pull

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testport"
)

// openConsumer takes the brokers, the topic and the group from the arguments, and commits at once.
const openConsumer = `open <- function(silence = -1) rkafka.createConsumer(args[1], args[2], args[3],
	consumerTimeoutMs = silence, autoCommitInterval = 1, autoOffsetReset = "smallest")
`

func TestRkafkaScriptWithABrokerAddress(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	equal(t, cluster.Output(t, rscript(t, "rkafka.R", c.Addr, c.Addr, c.Topic(t, 3))), "first\nsecond\nthird\n")
}

func TestRClosesAfterTenOfAThousand(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	equal(t, cluster.Output(t, rscript(t, openConsumer+`
		for (count in c(10, 1)) {
			consumer <- open()
			writeLines(replicate(count, rkafka.read(consumer)))
			rkafka.closeConsumer(consumer)
		}`, c.Addr, topicOf(t, c, numbers(1, 1000)), cluster.Name(t))), numbers(1, 11))
}

func TestKillingRSkipsNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reading     string
		least, most int64
	}{
		"after ten reads":    {`for (i in 1:10) rkafka.read(consumer)`, 5, 9},
		"after a pause":      {`for (i in 1:9) rkafka.read(consumer); Sys.sleep(0.2); value <- rkafka.read(consumer)`, 9, 9},
		"after a whole poll": {`value <- rkafka.read(consumer); stopifnot(length(rkafka.readPoll(consumer)) == 999)`, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kafka := cluster.Shared(t)
			topic, group := topicOf(t, kafka, numbers(1, 1000)), cluster.Name(t)
			r := start(t, rscript(t, openConsumer+"consumer <- open(2000)\n"+c.reading+`
				cat(consumer$process$get_pid(), "\n", sep = ""); Sys.sleep(600)`, kafka.Addr, topic, group))
			r.lines.Scan()
			_, err := strconv.Atoi(r.lines.Text()) // the child's process id, and nothing that a read printed
			must(t, err)
			r.signal(syscall.SIGKILL)
			cluster.Await(t, "the child to end", func() bool {
				stat, err := os.ReadFile(filepath.Join("/proc", r.lines.Text(), "stat"))
				return err != nil || strings.Contains(string(stat), ") Z ")
			})
			awaitEmpty(t, kafka, group)
			if got := committed(t, kafka, group, topic); got < c.least || got > c.most {
				t.Errorf("the commit is %d, want %d to %d", got, c.least, c.most)
			}
		})
	}
}

func TestCtrlCInterruptsAReadAndLosesNothing(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	topic, group := c.Topic(t, 1), cluster.Name(t)
	r := start(t, rscript(t, openConsumer+`
		interrupted <- function(read) tryCatch({ writeLines("waiting"); read }, interrupt = function(e) writeLines("interrupted"))
		consumer <- open()
		interrupted(rkafka.read(consumer))
		writeLines(rkafka.read(consumer))
		interrupted(rkafka.readPoll(consumer))
		writeLines(rkafka.read(consumer))
		rkafka.closeConsumer(consumer)`, c.Addr, topic, group))
	r.expect("waiting")
	r.signal(syscall.SIGINT)
	r.expect("interrupted")
	hark(t, c, numbers(1, 5), "produce", topic)
	r.expect("1")
	r.expect("waiting")
	cluster.Await(t, "the poll to begin", func() bool { return committed(t, c, group, topic) == 1 })
	r.signal(syscall.SIGINT)
	r.expect("interrupted")
	r.expect("2")
	must(t, r.Wait())
	if got := committed(t, c, group, topic); got > 2 {
		t.Errorf("the commit is %d, but R has read 2", got)
	}
}

func TestADeadAddressIsAnErrorInR(t *testing.T) {
	t.Parallel()
	address := testport.Reserve(t).String()
	out := cluster.Output(t, rscript(t, `
		says <- function(call) writeLines(tryCatch(class(call), hark_error = conditionMessage))
		says(rkafka.createConsumer(args[1], "t", zookeeperConnectionTimeoutMs = "300"))
		says(rkafka.createConsumer(paste0(args[1], "/kafka"), "t", zookeeperConnectionTimeoutMs = 300))
		says(rkafka.createProducer(args[1]))
		says(rkafka.createSimpleConsumer("127.0.0.1", sub(".*:", "", args[1]), 300, 1e5, "id"))
		says(hark_read("t", args[1]))
		says(hark_consumer("t", "g", args[1]))`, address))
	for line := range strings.Lines(out) {
		if !strings.Contains(line, address) {
			t.Errorf("%q is not an error that names the address", line)
		}
	}
	if strings.Count(out, "within 300ms") != 2 {
		t.Errorf("the connection timeout was not used:\n%s", out)
	}
}

func TestRSendsByJavasHashCode(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	topic, keys := c.Topic(t, 7), []string{"", "127.0.0.1:9092", "localhost", "polygenelubricants", "blåbær😀"}
	// The C locale is what cron and most containers give R.
	r := rscript(t, `
		producer <- rkafka.createProducer(args[1])
		for (key in args[-(1:2)]) rkafka.send(producer, args[2], key, key)
		rkafka.closeProducer(producer)
		records <- hark_read(args[2], args[1])
		stopifnot(!is.unsorted(records$.partition))
		bytes <- function(x) vapply(x, function(text) toString(charToRaw(text)), "")
		writeLines(format(records$.partition[match(bytes(args[-(1:2)]), bytes(records$value))]))`, append([]string{c.Addr, topic}, keys...)...)
	r.Env = append(r.Env, "LC_ALL=C")
	java := cluster.Java(t, cluster.Path("e2e/pull/testdata/Partition.java"), nil, append([]string{"7"}, keys...)...)
	java.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	equal(t, cluster.Output(t, r), cluster.Output(t, java))
}

func TestRReadsAvro(t *testing.T) {
	t.Parallel()
	c, registry := cluster.Shared(t), harktest.NewRegistry(t)
	topic, config := c.Topic(t, 1), filepath.Join(t.TempDir(), "client.properties")
	must(t, os.WriteFile(config, fmt.Appendf(nil, "bootstrap.servers=%s\r\nschema.registry.url=%s\r\n", c.Addr, registry.URL()), 0o600))
	write := func(schema, lines string) {
		_, err := registry.Register(topic+"-value", schema)
		must(t, err)
		hark(t, c, lines, "produce", topic, "-F", config, "--value", "avro")
	}
	schema, err := os.ReadFile("testdata/event.avsc")
	must(t, err)
	events, err := os.ReadFile("testdata/events.jsonl")
	must(t, err)
	write(string(schema), string(events))
	write(`{"type":"record","name":"Event","fields":[{"name":"id","type":"int"},{"name":"added","type":"boolean"}]}`, `{"id":3,"added":true}`)
	cluster.Output(t, rscript(t, "avro.R", topic, config))
}

func TestRWarnsWhenRetentionCutTheRange(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	topic := topicOf(t, c, numbers(0, 9))
	var cut kadm.Offsets
	cut.AddOffset(topic, 0, 8, -1)
	_, err := kadm.NewClient(c.Client(t)).DeleteRecords(t.Context(), cut)
	must(t, err)
	equal(t, cluster.Output(t, rscript(t, `
		for (from in list(Sys.Date() - 1, 3, 8, NULL)) {
			writeLines(tryCatch(toString(hark_read(args[2], args[1], from = from)$value), hark_retention = function(w) "cut"))
		}`, c.Addr, topic)), "cut\ncut\n8, 9\n8, 9\n")
}
