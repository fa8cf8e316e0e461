package cli

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/control"
	"github.com/hark/hark/internal/testport"
	"github.com/hark/hark/platform"
	"github.com/hark/hark/status"
)

// A steered is a hark run or hark dev with its control API on a free port.
type steered struct {
	*testProcess
	address string
}

func startSteered(t *testing.T, p Process, args ...string) steered {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv(control.TokenVariable, "")
	h := startHark(t, p, append(args, "--http", "127.0.0.1:0")...)
	h.await("serving HTTP", 1)
	return steered{h, regexp.MustCompile(`http://([\d.:]+)/`).FindStringSubmatch(h.stderr.String())[1]}
}

func (s steered) order(args ...string) *testProcess {
	s.t.Helper()
	return runHark(s.t, append(args, "--http", s.address)...)
}

// awaitStatus returns the first table that has the text.
func (s steered) awaitStatus(text string) *testProcess {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if h := s.order("status"); strings.Contains(h.stdout.String(), text) {
			return h
		} else if time.Now().After(deadline) {
			s.t.Fatalf("the status never said %q\n%s\n%s", text, h, s)
		}
	}
}

func (s steered) post(route string, request any) error {
	base, _ := control.ParseAddress(s.address)
	client, err := control.Dial(s.t.Context(), base, "")
	if err != nil {
		return err
	}
	return client.Call(s.t.Context(), route, request, nil)
}

func TestAHeldRecordIsShownAsTextSkippedAndReplayed(t *testing.T) {
	const hostile = "<b>\x1b[2J\u009b\u202e\x7f\nLISTENER forged"
	broker := harktest.NewBroker(t)
	if err := errors.Join(broker.CreateTopic("dlq", 1), broker.Produce(t.Context(), hark.Message{Topic: "orders", Value: []byte(hostile)})); err != nil {
		t.Fatal(err)
	}
	dir := save(t, t.TempDir(),
		"hark.conf", `listeners.orders { topic = orders, handler = h, dead-letter = dlq, retry { delay = 1h, max-delay = 1h } }`,
		"h.ts", `let replays = 0
			export function onRecord(r: {value: string, replayed: boolean, offset: number}): void {
				if (!r.replayed || ++replays < 2) throw new Error(r.value)
				console.log("replayed", r.offset)
			}`)
	s := startSteered(t, Process{}, "run", dir, "-b", broker.Addr())
	table := s.awaitStatus("has held orders/0@0")
	table.expect(exitDone, `<b>\x1b[2J\u009b\u202e\x7f`, "h.ts:3", "hark skip orders orders/0@0")
	asJSON := s.order("status", "--json")
	var parsed control.Status
	if err := json.Unmarshal([]byte(asJSON.stdout.String()), &parsed); err != nil || !strings.Contains(parsed.Listeners[0].Partitions[0].Held[0].Error, hostile) {
		t.Errorf("status --json: %v\n%s", err, asJSON)
	}

	s.order("retry", "orders").expect(exitDone, "Retrying 1 held record.")
	s.awaitStatus("after 2 attempts")
	s.order("pause", "orders").expect(exitDone, "Paused orders.")
	s.awaitStatus("paused")
	s.order("resume", "orders").expect(exitDone, "Resumed orders.")
	s.order("skip", "orders", "orders/0@0").expect(exitDone, "once it is in dlq")
	s.await("an operator skipped a record", 1)
	if err := broker.WaitFinished(t.Context(), "orders", "orders"); err != nil {
		t.Fatal(err)
	}

	dry := s.order("replay", "orders", "--dry-run", "--from", "1h")
	dry.expect(exitDone, "orders/0@0  ", "1 would be replayed.")
	s.order("replay", "orders", "--until", "1h").expect(exitDone, "0 replayed, 0 failed again, 1 left for another replay.")
	failed := s.order("replay", "orders")
	failed.expect(exitFailed, "1 record failed again")
	s.order("replay", "orders", "--error", "<b>", "--rate", "100").expect(exitDone, "1 replayed, 0 failed again.")
	s.await("replayed 0", 1)

	for _, h := range []*testProcess{table, asJSON, dry, failed} {
		if strings.ContainsAny(h.String(), "\x1b\u009b\u202e\x7f") || strings.Contains(h.String(), "\nLISTENER forged") {
			t.Errorf("the record's text steers the terminal:\n%q", h)
		}
	}
}

func TestStatusDoesNotShowAnUnknownLagAsNone(t *testing.T) {
	var out strings.Builder
	err := printStatus(&out, control.Status{Listeners: []status.Listener{
		{Name: "a", Group: "g", State: status.Joining},
		{Name: "b", Group: "g", State: status.Running, Partitions: []status.Partition{{Lag: 2}, {Lag: -1}, {Lag: 3}}},
	}})
	if words := strings.Join(strings.Fields(out.String()), " "); err != nil || !strings.Contains(words, "joining 0 - ") || !strings.Contains(words, "running 3 5 ") {
		t.Errorf("got %v:\n%s", err, &out)
	}
}

func TestStartAndStopTakeOnlyTheFoldersScripts(t *testing.T) {
	broker := harktest.NewBroker(t)
	parent := save(t, t.TempDir(), "app/hark.conf", "", "app/h.ts", printValue, "outside.ts", printValue)
	s := startSteered(t, Process{}, "run", parent+"/app", "-b", broker.Addr())
	if err := errors.Join(broker.CreateTopic("orders", 1), s.post("send", control.Send{Topic: "orders", Value: new("first")}), s.post("close-producer", struct{}{})); err != nil {
		t.Fatal(err)
	}
	for _, handler := range []string{"../outside.ts", parent + "/outside.ts", "http://" + s.address + "/"} {
		s.order("start", "orders", handler).expect(exitFailed)
	}
	const config = `{"group.id": "g"}`
	s.order("start", "orders", "/h.ts", "--config", config).expect(exitDone)
	s.await("got first", 1)
	s.order("stop", "orders").expect(exitDone, "Nothing was started")
	s.order("stop", "orders", "--config", config).expect(exitDone, "Stopped g/orders.")
}

func TestTheTokenOfTheEnvironmentIsNeededAndNeverPrinted(t *testing.T) {
	s := startSteered(t, Process{Environ: []string{"HARK_TOKEN=s3cret\n"}}, "dev", save(t, t.TempDir(), "hark.conf", oneListener, "h.ts", printValue))
	s.order("status").expect(exitFailed, "refused the token")
	startHark(t, Process{Environ: []string{"HARK_TOKEN=s3cret"}}, "status", "--link", "--http", s.address).expect(exitDone, "/#token=s3cret")
	if strings.Contains(s.String(), "s3cret") {
		t.Errorf("the log has the token:\n%s", s)
	}
}

func TestDevPrintsItsLinkAndSendsWhatIsTyped(t *testing.T) {
	s := startSteered(t, Process{}, "dev", save(t, t.TempDir(),
		"hark.conf", "listeners.orders { topic = orders, handler = h, key = long, value = avro }",
		"schemas/orders-value.avsc", `{"type":"record","name":"O","fields":[{"name":"id","type":"int"}]}`,
		"h.ts", `export function onRecord(r: {key: number, value: {id: number}}): void { console.log("got", r.key + r.value.id) }`))
	s.await("/#token=", 1)
	s.awaitStatus("running")
	if err := s.post("produce", control.Produce{Topic: "orders", Key: "40", Value: "{\n  \"id\": 2\n}\n"}); err != nil {
		t.Fatal(err)
	}
	s.await("got 42", 1)
	for cause, typed := range map[string]control.Produce{
		"id": {Topic: "orders", Value: `{"id": "x"}`}, "the key": {Topic: "orders", Key: "x", Value: `{"id": 1}`},
	} {
		if err := s.post("produce", typed); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gave %v", typed, err)
		}
	}
}

func TestAProcessIsNotReadyDuringItsStartupScripts(t *testing.T) {
	s := startSteered(t, Process{}, "run", "-b", testport.Reserve(t).String(),
		save(t, t.TempDir(), "hark.conf", "startup = s", "s.ts", `console.log("starting up"); setTimeout(() => {}, 1e6)`))
	s.await("starting up", 1)
	for path, want := range map[string]int{"isAlive": http.StatusOK, "isReady": http.StatusServiceUnavailable} {
		response, err := http.Get("http://" + s.address + "/internal/" + path)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s gave %d", path, response.StatusCode)
		}
	}
}

func TestDevLeavesADefaultAddressThatIsTaken(t *testing.T) {
	taken := httptest.NewServer(nil)
	defer taken.Close()
	folder, err := platform.Load(save(t, t.TempDir(), "hark.conf", ""), platform.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	in := &invocation{Environ: []string{"HARK_TOKEN=t"}, log: slog.New(slog.DiscardHandler)}
	web := site{address: taken.Listener.Addr().String(), produce: new(dev).produceTyped}
	closeSite, err := web.open(in, platform.New(folder, platform.Options{}))
	if err != nil || closeSite() != nil {
		t.Fatal(err)
	}
}

func TestSteeringFaultsNameTheFix(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	dir, gone := save(t, t.TempDir(), "hark.conf", ""), testport.Reserve(t).String()
	runHark(t, "run", dir, "--http", taken.Addr().String()).expect(exitFailed, "choose another address with --http")
	runHark(t, "dev", dir, "--http", taken.Addr().String()).expect(exitFailed, "choose another address with --http")
	runHark(t, "run", dir, "--http", "8080").expect(exitUsage, "HOST:PORT")
	runHark(t, "status", "--http", gone).expect(exitFailed, "no process answers")
	runHark(t, "status", "--http", "off").expect(exitUsage, "HOST:PORT")
	runHark(t, "skip", "l", "orders:0:1", "--http", gone).expect(exitUsage, "TOPIC/PARTITION@OFFSET")
	runHark(t, "replay", "l", "--from", "12", "--http", gone).expect(exitUsage, "use a time")
	runHark(t, "replay", "l", "--rate", "NaN", "--http", gone).expect(exitUsage, "--rate")
	startHark(t, Process{Environ: []string{"OTEL_TRACES_EXPORTER=zipkin"}}, "run", dir).expect(exitUsage, "use otlp or none")
}
