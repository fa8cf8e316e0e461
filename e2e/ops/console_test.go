package ops

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
)

var screenshots = flag.String("screenshots", "", "save pictures of the console under some traffic in this `directory`")

// A page is a tab in headless Chromium. Any error in its console fails the test.
type page struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T, url string) page {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for m, err := range messages {
			if err != nil {
				return
			}
			// Refused requests are part of the tests.
			if m.Source != "network" && (m.Type == chromedp.ConsoleException || m.Type == "error") {
				t.Errorf("the page logged: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		cancel()
		<-watched
	})
	p := page{t, ctx}
	p.do(chromedp.EmulateViewport(1200, 800), chromedp.Navigate(url))
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, steps...))
}

func (p page) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// texts returns what a person sees in the elements that match.
func (p page) texts(selector string) []string {
	p.t.Helper()
	texts, err := chromedp.Run(p.ctx, chromedp.Evaluate[[]string](
		fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText)", selector)))
	must(p.t, err)
	return texts
}

func (p page) await(selector, text string) {
	p.t.Helper()
	cluster.Await(p.t, fmt.Sprintf("%q in %s", text, selector), func() bool {
		return strings.Contains("^"+strings.Join(p.texts(selector), "$^")+"$", text)
	})
}

// shoot saves the page in both color schemes, after traffic that fills its charts.
func (p page) shoot(name string, s shop, partitions int32) {
	if *screenshots == "" {
		return
	}
	for range 100 {
		for range 3 {
			s.produce(p.t, orders(rand.Int32N(partitions), 20+rand.IntN(60))...)
		}
		time.Sleep(200 * time.Millisecond)
	}
	for _, scheme := range []string{"light", "dark"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		must(p.t, err)
		png, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		must(p.t, err)
		must(p.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), png, 0o600))
	}
}

func TestConsoleShowsAFailingRecordAndSkipsIt(t *testing.T) {
	s := newShop(t, 3)
	hark := s.run(t, "DELAY=1h") // so that only a click makes an attempt
	p := openPage(t, "http://"+hark.address+"/")
	p.await("#sign-in", "Sign in")

	const markup = `<img src=x onerror="document.title=1"><script>document.title=1</script>`
	bad := order(1, 7, "")
	bad.Key, bad.Headers = []byte(markup+"\x1b[2J"), []kgo.RecordHeader{{Key: markup, Value: []byte(markup)}}
	bad.Value = fmt.Appendf(nil, `{"id":9007199254740993,"currency":%q}`, markup+"\u202e")
	s.produce(t, append([]*kgo.Record{bad}, orders(1, 24)...)...)
	cluster.Await(t, "the failure", func() bool { return hark.byPartition("hark_held_records")[1] == 1 })
	p.do(chromedp.SendKeys(chromedp.CSS("[name=token]"), "wrong\r"))
	p.await("#refused", "refused that token")
	if html, err := chromedp.Run(p.ctx, chromedp.OuterHTML(chromedp.CSS("html"))); err != nil || strings.Contains(html, "onerror") || strings.Contains(html, s.topic) {
		t.Errorf("without the token, the page holds: %s, %v", html, err)
	}

	link := strings.TrimSpace(hark.hark("#token=", "status", "--link"))
	_, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf("location.href = %q", link)))
	must(t, err)
	p.await(".held h3", s.topic+"/1@0")
	p.await(".held .error", "no exchange rate for "+markup+`\u202e`)
	p.await(".held .stack", "on-order.ts:11")
	p.await(".held .contents", `"id": 9007199254740993`)
	p.await(".held .contents", markup+`\u001b[2J`)
	p.await(".held .contents", markup+": "+markup)
	p.await(".lag b", "^25$")
	if address, _ := chromedp.Run(p.ctx, chromedp.Location()); len(p.texts("main img")) > 0 || strings.Contains(address, "token") {
		t.Errorf("a record became markup, or the token stayed in the address %s", address)
	}

	p.click(".retry")
	p.await(".held .facts", "2 attempts")
	p.click(".pause")
	p.await(".state", "paused")
	p.click(".skip")
	p.click("#skip [value=keep]")
	p.await(".lag b", "^24$")
	p.click(".pause")
	p.await(".state", "running")
	p.await(".lag b", "^0$")
	p.await("#verdict", "No record held")
	hark.hark("1 would be replayed", "replay", "orders", "--dry-run")

	hark.Stop()
	p.await("#offline", "does not answer")
}

// The embedded broker makes many partitions quickly, and lets the pictures have plain names.
func TestConsoleHasARowForEachPartition(t *testing.T) {
	for _, partitions := range []int32{3, 300} {
		t.Run(fmt.Sprint(partitions), func(t *testing.T) {
			broker := harktest.NewBroker(t)
			must(t, broker.CreateTopic("orders", partitions))
			client, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr()), kgo.RecordPartitioner(kgo.ManualPartitioner()))
			must(t, err)
			defer client.Close()
			s, last := shop{broker.Addr(), "orders", "orders-dlq", "billing", client}, partitions-1
			s.produce(t, append(orders(last, 1042), order(last, 1042, "NOK"))...)

			p := openPage(t, strings.TrimSpace(s.run(t).hark("#token=", "status", "--link")))
			p.await("tbody tr:first-child", "held at 1042")
			if rows := p.texts("tbody th"); len(rows) != int(partitions) || rows[0] != fmt.Sprint("orders/", last) || rows[1] != "orders/0" {
				t.Errorf("the rows are %v", rows)
			}
			p.shoot(fmt.Sprint(partitions), s, partitions)
			if partitions == 3 {
				return
			}
			s.produce(t, order(1, 1, "SEK"), order(2, 2, "SEK"), order(3, 3, "SEK"), order(4, 4, "SEK"))
			p.await(".legend", "5 held")
			p.await("#held-rest", "2 more are held")
			p.click("#held-rest button")
			p.await(".held:nth-child(5) .error", "no exchange rate for SEK")
		})
	}
}

func TestDevsFormSendsARecord(t *testing.T) {
	hark := start(t, nil, "dev", cluster.Path("examples/orders"), "--log-format=json")
	p := openPage(t, strings.TrimSpace(hark.hark("#token=", "status", "--link")))
	p.await(".state", "running")
	p.do(chromedp.SendKeys(chromedp.CSS("[name=value]"), `{"id":"B-1"`))
	p.click("#produce button")
	p.await("#notice.bad", "JSON")
	p.do(chromedp.SendKeys(chromedp.CSS("[name=value]"), `,"placedAt":"2026-03-02T09:15:00Z","city":"Bern","items":[{"product":"tea","quantity":1}],"total":"1.00"}`))
	p.click("#produce button")
	p.await("#notice", "Sent to orders.")
	hark.Await("1 tea to Bern", 1)
}
