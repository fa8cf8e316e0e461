package cli

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"
)

func TestAColouredLogHasNoEscapesButItsOwn(t *testing.T) {
	const hostile = "\x1b[2J" + `\x1b[2J` + "\u202e\x7f"
	var out strings.Builder
	log := slog.New(newTextLog(&out, slog.LevelInfo, true)).With("listener", "l")
	log.Debug("unseen")
	log.Warn("failed\n"+hostile, "retry_in", 903377*time.Microsecond, "error", errors.New(hostile), "stack", "    at f"+hostile+"\n    at g\n")
	want := " \x1b[33mWRN\x1b[0m " + `failed\n\x1b[2J\x1b[2J\u202e\x7f listener=l retry_in=903ms error="\x1b[2J\\x1b[2J\u202e\x7f"
  | at f\x1b[2J\x1b[2J\u202e\x7f
  | at g
`
	if got := out.String()[len(time.TimeOnly):]; got != want {
		t.Errorf("logged %q,\nwant   %q", got, want)
	}
}
