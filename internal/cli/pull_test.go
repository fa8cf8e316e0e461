package cli

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/status"
)

// pullCluster runs consume, produce and offsets against an embedded broker.
type pullCluster struct {
	*harktest.Broker
	t     *testing.T
	flags []string
}

func newPullCluster(t *testing.T, partitions map[string]int32) *pullCluster {
	t.Helper()
	t.Parallel()
	b := harktest.NewBroker(t)
	for topic, count := range partitions {
		if err := b.CreateTopic(topic, count); err != nil {
			t.Fatal(err)
		}
	}
	return &pullCluster{b, t, []string{"-b", b.Addr()}}
}

func (c *pullCluster) start(input io.Reader, line string) *testProcess {
	c.t.Helper()
	return startHark(c.t, Process{Stdin: input}, append(strings.Fields(line), c.flags...)...)
}

func (c *pullCluster) pipe(input, line string) *testProcess {
	c.t.Helper()
	h := c.start(strings.NewReader(input), line)
	h.wait()
	return h
}

// prints runs a command, and checks its exit code and all of its output.
func (c *pullCluster) prints(line string, code int, want string) {
	c.t.Helper()
	h := c.pipe("", line)
	if h.expect(code); h.stdout.String() != want {
		c.t.Errorf("%s printed %q, want %q", line, h.stdout.String(), want)
	}
}

func TestConsumeRanges(t *testing.T) {
	c := newPullCluster(t, map[string]int32{"t": 2, "empty": 3})
	var input strings.Builder
	for i, stamp := range []int{1000, 3000, 2000, 5000, 2500} {
		fmt.Fprintf(&input, `{"partition":1,"timestamp":%d,"key":"k","value":"%d"}`+"\n", stamp, i)
	}
	c.pipe(input.String(), "produce t --json").expect(exitDone)
	for flags, want := range map[string]string{
		"-e": "01234", "-n 2": "01", "-e -p 0": "", "-e --from 3": "34", "-e --from -1": "4", "-e --from end": "",
		"--from 1 --until 3": "12", "-e --from @2500": "134", "--from @2000 --until @3000": "24", "--timeout 50ms --from end": "",
		"-e -X auto.offset.reset=latest -X group.id=theirs": "01234",
	} {
		lines := ""
		for _, digit := range want {
			lines += string(digit) + "\n"
		}
		c.prints("consume t "+flags, exitDone, lines)
	}
	c.prints("consume empty -e", exitDone, "")
	c.prints("consume t -n 1 --key string", exitDone, "k\t0\n")
	c.pipe("", "consume t -e --from 1700000000000").expect(exitDone, "put @ before it")
	c.pipe("", "consume t -e -p 2").expect(exitFailed, "no partition 2")
	c.pipe("", "consume missing -e").expect(exitFailed, "missing")
	for _, flags := range []string{"-n 0", "-G g -p 0", "-G g --until 1h", "--from 5 --until 2", "--from soon", "--value xml", "--value avro"} {
		c.pipe("", "consume t "+flags).expect(exitUsage)
	}
}

func TestConsumeCommitsOnlyWhatItWrote(t *testing.T) {
	c := newPullCluster(t, map[string]int32{"t": 1})
	c.pipe("1\n2\n3\nfour\n5\n", "produce t").expect(exitDone)
	c.prints("consume t -G g -n 1", exitDone, "1\n")
	c.prints("consume t -G g -e --value json", exitFailed, "2\n3\n")
	c.pipe("", "consume t -G g -e --value json").expect(exitFailed, "t/0", "offset 3", "--keep-going")
	c.prints("consume t -e --value json --keep-going", exitFailed, "1\n2\n3\n5\n")

	if code := Main(t.Context(), []string{"consume", "t", "-G", "g", "-b", c.Addr()}, Process{Stdout: fullDisk{}, Stderr: io.Discard}); code != exitFailed {
		t.Errorf("exit code = %d with a full disk", code)
	}
	following := c.start(nil, "consume t -G g")
	if following.await("5\n", 1); following.stdout.String() != "four\n5\n" {
		t.Errorf("the group went on with %q", following.stdout.String())
	}
	following.stops <- os.Interrupt
	following.expect(exitDone)
	c.prints("consume t -G g -e", exitDone, "")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestJSONCopiesATopicExactly(t *testing.T) {
	c := newPullCluster(t, map[string]int32{"from": 3, "to": 3, "narrow": 1})
	err := c.Produce(t.Context(),
		hark.Message{Topic: "from", Key: []byte{0xff, 0}, Value: []byte("a\n\"é\"\x00"), Partition: new(int32(2)), Timestamp: time.UnixMilli(7)},
		hark.Message{Topic: "from", Key: []byte{}, Headers: []hark.Header{{Key: "h"}, {Key: "h", Value: []byte{0xfe}}, {Key: "", Value: []byte{}}}},
		hark.Message{Topic: "from", Value: []byte{}}, hark.Message{Topic: "from", Value: []byte("null")}, hark.Message{Topic: "from", Value: []byte{0x80}})
	if err != nil {
		t.Fatal(err)
	}
	exported := c.pipe("", "consume from --json -e").stdout.String()
	c.pipe(exported, "produce to --json").expect(exitDone)
	want, _ := c.Records(t.Context(), "from")
	got, _ := c.Records(t.Context(), "to")
	for i := range got {
		got[i].Topic = "from"
	}
	if len(want) != 5 || !reflect.DeepEqual(got, want) {
		t.Errorf("the copy holds\n%+v\nwant\n%+v", got, want)
	}
	c.pipe(exported, "produce narrow --json").expect(exitFailed, "--repartition")
	c.pipe(exported, "produce narrow --json --repartition").expect(exitDone)
}

func TestProduceLines(t *testing.T) {
	c := newPullCluster(t, map[string]int32{"saved": 1, "bad": 1, "keyed": 15, "big": 1})
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune("é\r\nb\r\n")) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for _, file := range []string{"é\nb", "\ufeffé\r\n\r\nb\r\n\r\n", wide} {
		c.pipe(file, "produce saved").expect(exitDone)
	}
	c.pipe("é\rb\r", "produce saved").expect(exitFailed, "carriage return")
	c.pipe("[\n  1\n]\n", "produce saved --value json").expect(exitFailed, "line 1:", "jq -c")
	c.prints("consume saved -e", exitDone, strings.Repeat("é\nb\n", 3))

	c.pipe("1\n\nx\n4\n", "produce bad --value long").expect(exitFailed, "line 3:", "records sent: 1")
	c.pipe("x\n5\ny\nnull\n", "produce bad --value long --keep-going").expect(exitFailed, "line 1", "line 3", "records sent: 2")
	c.prints("consume bad -e --value long", exitDone, "1\n5\nnull\n")
	c.pipe(`{"id":1}`, "produce bad --json").expect(exitFailed, "line 1:", `"id"`)
	c.pipe("a\n"+strings.Repeat("x", 2<<20), "produce big").expect(exitFailed, "line 2:", "MESSAGE_TOO_LARGE")

	broken := c.start(io.MultiReader(strings.NewReader("6\n7"), iotest.ErrReader(io.ErrUnexpectedEOF)), "produce bad")
	broken.expect(exitFailed, "unexpected EOF", "records sent: 1")

	c.pipe("TT0124\tAAE=\n", "produce keyed --key string --value bytes").expect(exitDone)
	c.prints("consume keyed -e -p 10", exitDone, "\x00\x01\n")
	c.pipe("  \n", "produce keyed --key string").expect(exitDone)
	c.pipe("no tab\n", "produce keyed --key string").expect(exitFailed, "line 1:", "tab")
	c.pipe("a\n", "produce keyed -p 15").expect(exitFailed, "0 to 14")
}

func TestProduceStopsWhileItWaitsForInput(t *testing.T) {
	c := newPullCluster(t, map[string]int32{"t": 1})
	input, typing := io.Pipe()
	defer typing.Close()
	h := c.start(input, "produce t")
	fmt.Fprintln(typing, "typed")
	c.prints("consume t -n 1", exitDone, "typed\n")
	h.stops <- os.Interrupt
	h.expect(exitFailed, "stopped before the end", "records sent: 1")
}

func TestAvroLines(t *testing.T) {
	c := newPullCluster(t, map[string]int32{"orders": 1})
	registry := harktest.NewRegistry(t)
	c.flags = append(c.flags, "-X", "schema.registry.url="+registry.URL())
	if _, err := registry.Register("orders-value", `{"type":"record","name":"Order","fields":[{"name":"id","type":["null","long"]}]}`); err != nil {
		t.Fatal(err)
	}
	const orders = `{"id":9007199254740993}` + "\n" + `{"id":null}` + "\nnull\n"
	c.pipe(orders+`{"id":"x"}`, "produce orders --value avro").expect(exitFailed, "line 4:", "orders-value")
	c.prints("consume orders -e --value avro", exitDone, orders)
	c.pipe("", "consume orders -n 1 --json --value avro").expect(exitDone, `"schema":{"name":"Order"`)

	registry.Close()
	waiting := c.start(nil, "consume orders -G g --value avro --keep-going")
	waiting.await("waiting for the schema registry", 1)
	waiting.stops <- os.Interrupt
	waiting.expect(exitDone)
	c.pipe("", "consume orders -G g -n 1 --json").expect(exitDone, `"offset":0`)
}

func TestOffsets(t *testing.T) {
	c := newPullCluster(t, map[string]int32{"t": 2})
	c.pipe("a\nb\nc\n", "produce t -p 1").expect(exitDone)
	c.pipe("", "offsets g").expect(exitFailed, "no commits")
	c.pipe("", "offsets g missing").expect(exitFailed, `"missing"`)
	c.pipe("", "offsets g t --execute").expect(exitUsage)
	c.pipe("", "offsets g t --reset -1").expect(exitDone, "dry run")
	c.prints("offsets g t -p 1 --json", exitDone, `{"topic":"t","partition":1,"committed":null,"start":0,"end":3,"lag":null}`+"\n")
	c.pipe("", "offsets g t -p 1 --reset -1 --execute").expect(exitDone, "committed")
	c.prints("offsets g", exitDone, "TOPIC  PARTITION  START  END  COMMITTED  LAG  MEMBER\n"+
		"t      0          0      0    -          -    -\n"+
		"t      1          0      3    2          1    -\n")

	live := c.start(nil, "consume t -G g -X client.id=reader")
	if live.await("c\n", 1); live.stdout.String() != "c\n" {
		t.Errorf("after the reset, the group read %q", live.stdout.String())
	}
	c.pipe("", "offsets g").expect(exitDone, "reader@")
	c.pipe("", "offsets g --reset beginning --execute").expect(exitFailed, "has members")
}

func TestPullCommandsNameADeadAddress(t *testing.T) {
	c := newPullCluster(t, nil)
	c.Close()
	for _, line := range []string{"consume t", "produce t", "offsets g"} {
		c.pipe("", line).expect(exitFailed, c.Addr())
	}
}

func TestProgressLine(t *testing.T) {
	ranges := []status.Range{{From: 10, Position: 20, Until: 30}, {From: 0, Position: 0, Until: 20}, {From: 9, Position: 9, Until: 5}}
	if got := progressLine(12345, ranges); got != "12,345 records, 25%" {
		t.Errorf("got %q", got)
	}
}
