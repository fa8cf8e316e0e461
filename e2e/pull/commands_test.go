package pull

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
)

func TestConsumeEndsOnAnEmptyTopic(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	topic := c.Topic(t, 3)
	equal(t, hark(t, c, "", "consume", topic, "-e"), "")
	equal(t, hark(t, c, "", "consume", topic, "-e", "-G", cluster.Name(t)), "")
}

func TestConsumeEndsOnATransactionalTopic(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	topic, group := c.Topic(t, 1), cluster.Name(t)
	client := c.Client(t, kgo.TransactionalID(topic), kgo.DefaultProduceTopic(topic))
	write := func(value string) {
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
	}
	write("committed")
	must(t, client.EndTransaction(t.Context(), kgo.TryCommit))
	write("aborted")
	must(t, client.EndTransaction(t.Context(), kgo.TryAbort))
	write("open")

	equal(t, hark(t, c, "", "consume", topic, "-e", "-G", group), "committed\n")
	equal(t, hark(t, c, "", "offsets", group, "--json"), `{"topic":"`+topic+`","partition":0,"committed":4,"start":0,"end":4,"lag":0}`+"\n")
}

func TestConsumeEndsOnACompactedTopic(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	topic := c.Topic(t, 1, "cleanup.policy=compact", "segment.ms=1", "min.cleanable.dirty.ratio=0")
	// Each record's timestamp rolls the segment before it, which may then be cleaned.
	for n := range 5 {
		hark(t, c, fmt.Sprintf(`{"key":"%d","value":"%d"}`, n/4, n), "produce", topic, "--json")
	}
	cluster.Await(t, "compaction", func() bool { return hark(t, c, "", "consume", topic, "-e") == "3\n4\n" })
	equal(t, hark(t, c, "", "consume", topic, "--until", "2"), "")
}

func TestProduceDoesNotPassOverTheGoodLinesOfARefusedBatch(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	lines := `{"key":"k","value":"good"}` + "\n" + `{"value":"no key"}`
	out, err := command(t, lines, "produce", c.Topic(t, 1, "cleanup.policy=compact"), "--json", "--keep-going", "-b", c.Addr).CombinedOutput()
	if err == nil || strings.Contains(string(out), "passing over") || !strings.Contains(string(out), "needs a key") {
		t.Errorf("got %v, %s", err, out)
	}
}

func TestJSONCopiesWhatJavaWrote(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	from, to := c.Topic(t, 2), c.Topic(t, 2)
	records := []*kgo.Record{
		{Topic: from, Partition: 1, Key: []byte{0xff, 0}, Value: []byte("a\n\"é\"\x00")},
		{Topic: from, Key: []byte{}, Headers: []kgo.RecordHeader{{Key: "h"}, {Key: "h", Value: []byte{0xfe}}}},
		{Topic: from, Value: []byte{}},
	}
	c.JavaProduce(t, cluster.Batch{Codec: "zstd", Records: records})
	hark(t, c, hark(t, c, "", "consume", from, "--json", "-e"), "produce", to, "--json")

	stored := func(topic string) string {
		var lines []string
		for client := c.Client(t, kgo.ConsumeTopics(topic)); len(lines) < len(records); {
			client.PollFetches(t.Context()).EachRecord(func(r *kgo.Record) {
				lines = append(lines, fmt.Sprintf("%d %d %v %#v %#v %#v", r.Partition, r.Offset, r.Timestamp, r.Key, r.Value, r.Headers))
			})
		}
		slices.Sort(lines)
		return strings.Join(lines, "\n")
	}
	equal(t, stored(to), stored(from))
}

func TestConsumeIntoAPipeThatCloses(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	const count = 200_000
	topic, group := topicOf(t, c, numbers(1, count)), cluster.Name(t)
	equal(t, cluster.Output(t, exec.Command("bash", "-o", "pipefail", "-c", `"$@" | head -n 1`, "-",
		cluster.Hark(t), "consume", topic, "-G", group, "-b", c.Addr)), "1\n")
	// The reset is refused unless the member has left.
	hark(t, c, "", "offsets", group, topic, "--reset", "end")
	if got := committed(t, c, group, topic); got > count/2 {
		t.Errorf("the commit is %d, which is more than a pipe holds", got)
	}
}

// onTerminal runs a shell command line with a terminal as its output.
func onTerminal(t *testing.T, line string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), "script", "--quiet", "--return", "--command", line, "/dev/null")
}

func TestConsumeOnATerminal(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	consume := fmt.Sprint(cluster.Hark(t), " consume -b ", c.Addr, " ", topicOf(t, c, "a\x1b[2Jb\n"))
	equal(t, cluster.Output(t, onTerminal(t, consume+" -e")), `a\x1b[2Jb`+"\r\n")
	equal(t, cluster.Output(t, onTerminal(t, consume+" --timeout 1500ms | wc -l")), "1\r\n")
	if out := cluster.Output(t, onTerminal(t, consume+" --timeout 2500ms >/dev/null")); !strings.Contains(out, "1 records") {
		t.Errorf("an export showed %q, want its progress", out)
	}
}

func TestResetIsRefusedWhileTheGroupIsLive(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"classic", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			c := cluster.Shared(t)
			topic, group := topicOf(t, c, numbers(1, 2)), cluster.Name(t)
			member := start(t, command(t, "", "consume", topic, "-G", group, "-b", c.Addr, "-X", "group.protocol="+protocol))
			member.expect("1")
			member.expect("2")
			if shown := hark(t, c, "", "offsets", group); !strings.Contains(shown, "hark@") {
				t.Errorf("the member is not shown:\n%s", shown)
			}
			reset := []string{"offsets", group, "--reset", "-1", "--execute"}
			if out, err := command(t, "", append(reset, "-b", c.Addr)...).CombinedOutput(); err == nil || !strings.Contains(string(out), "has members") {
				t.Errorf("the reset gave %v, %s", err, out)
			}
			member.signal(syscall.SIGTERM)
			must(t, member.Wait())
			hark(t, c, "", reset...)
			equal(t, hark(t, c, "", "consume", topic, "-G", group, "-e"), "2\n")
		})
	}
}
