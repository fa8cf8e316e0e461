package script_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/script"
)

func TestThePoolGrowsOnDemandAndShrinksWhenIdle(t *testing.T) {
	program := mustCompile(t, files{"main.ts": `console.log("loaded"); export const onRecord = () => new Promise((r) => setTimeout(r, 1000))`})
	synctest.Test(t, func(t *testing.T) {
		w := new(world)
		s, err := script.Open(t.Context(), program, w.options())
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		w.output()
		for _, step := range []struct {
			pause        time.Duration
			calls, loads int
		}{{0, 1, 0}, {0, 5, 4}, {20 * time.Second, 5, 0}, {time.Hour, 1, 0}, {0, 3, 2}} {
			time.Sleep(step.pause)
			var calls sync.WaitGroup
			for range step.calls {
				calls.Go(func() {
					if err := s.Handler(script.Input{}).Call(t.Context(), order("")); err != nil {
						t.Error(err)
					}
				})
			}
			calls.Wait()
			if loads := strings.Count(w.output(), "loaded"); loads != step.loads {
				t.Errorf("%+v: %d instances were made", step, loads)
			}
		}
	})
}

func TestATopLevelThatNeverEndsIsRefused(t *testing.T) {
	program := mustCompile(t, files{"main.ts": `setInterval(() => {}, 5000); export function onRecord() {}`})
	synctest.Test(t, func(t *testing.T) {
		_, err := script.Open(t.Context(), program, new(world).options())
		expectFailure(t, err, failure.Attempt, "must finish within 30s; move loops and repeating timers out of it")
	})
}

func TestNoRecordIsBlamedForATopLevelThatFailsLater(t *testing.T) {
	w := new(world)
	h := w.open(t, files{"main.ts": `import { send } from "hark"; await send("t", { value: "up" }); export const onRecord = () => new Promise(() => {})`}).Handler(script.Input{})
	expectFailure(t, h.Call(t.Context(), order("")), failure.Attempt, "never settle")
	w.acknowledge = func(_ hark.Message, done func(error)) { done(fmt.Errorf("refused")) }
	expectFailure(t, h.Call(t.Context(), order("")), failure.Unavailable, "running the top level of main.ts")
}

func TestSwap(t *testing.T) {
	version := func(n int) files {
		return files{"main.ts": fmt.Sprintf(`import { send } from "hark";
			export async function onRecord(r: any) { if (r.value) await send("t", { value: 1 }); console.log("version %d") }`, n)}
	}
	sends := make(chan func(error))
	w := &world{acknowledge: func(_ hark.Message, done func(error)) { sends <- done }}
	s := w.open(t, version(1))
	h := s.Handler(script.Input{})
	inFlight := make(chan error)
	go func() { inFlight <- h.Call(t.Context(), order("wait")) }()
	acknowledge := <-sends

	if err := s.Swap(t.Context(), mustCompile(t, version(2))); err != nil {
		t.Fatal(err)
	}
	w.expect(t, h, "version 2", order(""))
	acknowledge(nil)
	if err, got := <-inFlight, w.output(); err != nil || got != "version 1" {
		t.Errorf("the call in flight gave %q, %v", got, err)
	}

	for source, want := range map[string]string{`throw new Error("broken")`: "broken", `export function onBatch() {}`: "needs a restart"} {
		expectFailure(t, s.Swap(t.Context(), mustCompile(t, files{"main.ts": source})), failure.Attempt, want)
		w.expect(t, h, "version 2", order(""))
	}
}

func TestConcurrentCallsSwapsAndClose(t *testing.T) {
	folder := files{"main.ts": `let busy = false;
		export async function onRecord(r: any) { if (busy) throw "shared"; busy = Boolean(new Date().toString()); await new Promise((r) => setTimeout(r)); busy = false; if (r.value != r.offset) throw "mixed" }`}
	s, program := new(world).open(t, folder), mustCompile(t, folder)
	h := s.Handler(script.Input{})
	var calls sync.WaitGroup
	for worker := range 8 {
		calls.Go(func() {
			for i := range 12 {
				n := worker*100 + i
				if err := h.Call(t.Context(), record{Offset: int64(n), Value: fmt.Append(nil, n)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 5 {
		if err := s.Swap(t.Context(), program); err != nil {
			t.Error(err)
		}
	}
	s.Close()
	calls.Wait()
}
