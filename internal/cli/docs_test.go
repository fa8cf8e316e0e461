package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testdocs"
	"github.com/hark/hark/internal/testpki"
)

var (
	// harkLine finds the arguments of each hark in a line of shell.
	harkLine = regexp.MustCompile(`(?m)(?:^ *|[$|&] |-- |/cmd/)hark ([a-z][^#|<>&\n]*)`)
	argument = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
)

// parse returns the command that args name, with its flags set.
func parse(args string) (*cobra.Command, error) {
	root := rootCommand(new(invocation))
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(argument.FindAllString(args, -1))
	if err != nil {
		return nil, err
	}
	command.InitDefaultHelpFlag()
	return command, command.ParseFlags(rest)
}

func helpExamples(command *cobra.Command) string {
	examples := command.Example + "\n"
	for _, child := range command.Commands() {
		examples += helpExamples(child)
	}
	return examples
}

func TestCommandLinesInTheManualAndTheHelpAreValid(t *testing.T) {
	help := testdocs.Block{Place: "--help", Code: helpExamples(rootCommand(new(invocation)))}
	for _, b := range append(testdocs.Blocks(t, "sh", "go"), help) {
		for _, line := range harkLine.FindAllStringSubmatch(b.Code, -1) {
			command, err := parse(line[1])
			if err == nil {
				err = errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			}
			if err != nil || !command.Runnable() {
				t.Errorf("%s: hark %s cannot run: %v", b.Place, line[1], err)
			}
		}
	}
	// A sentence may name a command without its arguments.
	for _, page := range testdocs.Pages(t) {
		for _, span := range codeSpan.FindAllStringSubmatch(page.Prose, -1) {
			for _, line := range harkLine.FindAllStringSubmatch(span[1], -1) {
				if _, err := parse(line[1]); err != nil {
					t.Errorf("%s: hark %s: %v", page.Path, line[1], err)
				}
			}
		}
	}
}

// transcriptCluster has 1,250 orders, of which the group billing has committed 1,200.
func transcriptCluster(t *testing.T) (addr string) {
	t.Helper()
	broker := harktest.NewBroker(t)
	testpki.Check(t, broker.Produce(t.Context(), slices.Repeat([]hark.Message{{Topic: "orders"}}, 1250)...))
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(broker.Addr()))
	testpki.Check(t, err)
	defer admin.Close()
	var commits kadm.Offsets
	commits.AddOffset("orders", 0, 1200, -1)
	testpki.Check(t, admin.CommitAllOffsets(t.Context(), "billing", commits))
	return broker.Addr()
}

// Each transcript starts where getting-started.md ends, beside a copy of the examples.
func TestTranscriptsMatch(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, b := range testdocs.Blocks(t, "console") {
		t.Run(b.Place, func(t *testing.T) {
			t.Chdir(t.TempDir())
			testpki.Check(t, os.CopyFS("examples/dirigible", os.DirFS(filepath.Join(testdocs.Root(), "examples", "dirigible"))))
			runHark(t, "init", "orders").expect(exitDone)
			save(t, "orders", "hark.conf", scaffoldConf(t)+"listeners.orders.dead-letter = orders-dlq\n")
			addr := transcriptCluster(t)

			for _, step := range strings.Split("\n"+strings.ReplaceAll(b.Code, "localhost:9092", addr), "\n$ hark ")[1:] {
				line, want, _ := strings.Cut(step, "\n")
				h := startHark(t, Process{Environ: []string{"KAFKA_BROKERS=" + addr}}, strings.Fields(line)...)
				isDev := strings.HasPrefix(line, "dev ")
				if isDev {
					h.await("the samples are finished", 1)
					h.terminate(exitDone)
				}
				h.wait()
				got := h.stdout.String()
				if !isDev { // whose log the manual leaves out
					got += h.stderr.String()
				}
				if words(got) != words(want) {
					t.Errorf("hark %s printed:\n%s\nbut the manual has:\n%s", line, got, want)
				}
			}
		})
	}
}

func scaffoldConf(t *testing.T) string {
	t.Helper()
	conf, err := scaffold.ReadFile("scaffold/hark.conf")
	testpki.Check(t, err)
	return string(conf)
}

// Each block takes the place of one file in a folder that has all that the manual refers to.
func TestScriptsAndSettingsInTheManualRun(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, 1) }))
	defer service.Close()
	anyHost := regexp.MustCompile(`https?://[\w.:-]+`)
	env := []string{"TAX_URL=" + service.URL, "TOKEN=token"}
	const order = `{"type": "record", "name": "Order", "fields": [
		{"name": "id", "type": "string"}, {"name": "customer", "type": "string", "default": ""}, {"name": "total", "type": "double"}]}`

	for _, b := range testdocs.Blocks(t, "hocon", "ts", "js") {
		t.Run(b.Place, func(t *testing.T) {
			dir, code := t.TempDir(), anyHost.ReplaceAllString(b.Code, service.URL)
			runHark(t, "init", dir).expect(exitDone)
			save(t, dir, "schemas/orders-value.avsc", order, "schemas/orders-key.avsc", `"string"`, "schemas/invoices-value.avsc", order,
				"on-refund.ts", printValue, "shop/handlers/on-order.ts", printValue, "shop/start.js", "")
			switch isConf := b.Language == "hocon"; {
			case isConf && strings.Contains(code, "handler"):
				save(t, dir, "hark.conf", code)
			case isConf:
				save(t, dir, "hark.conf", scaffoldConf(t)+code)
			case strings.Contains(code, "export "):
				save(t, dir, "on-order.ts", code)
			default:
				save(t, dir, "hark.conf", "startup = start\nlisteners.billing { topic = orders, handler = on-order, value = json }", "start."+b.Language, code)
			}
			startHark(t, Process{Environ: env}, "test", dir).expect(exitDone, "2 passed, 0 failed")
		})
	}
}

func TestPropertiesInTheManualPassTheCheck(t *testing.T) {
	for _, b := range testdocs.Blocks(t, "properties") {
		t.Run(b.Place, func(t *testing.T) {
			file := testpki.Write(t, "client.properties", b.Code)
			runHark(t, "check", folderToCheck(t, ordersListener), "--offline", "-F", file).expect(exitDone, "All checks passed.")
		})
	}
}
