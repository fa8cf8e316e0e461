package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-isatty"
	"github.com/spf13/pflag"
)

// logFlags shape Hark's own log, which goes to standard error.
type logFlags struct {
	format string
	level  slog.Level
}

func (l *logFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&l.format, "log-format", "", "text or json (default text on a terminal, else json)")
	flags.TextVar(&l.level, "log-level", slog.LevelInfo, "the least `LEVEL` to log: debug, info, warn or error")
}

// logger takes forPeople from a command that only a person runs, whose log is
// text even in an editor's output pane.
func (l *logFlags) logger(in *invocation, forPeople bool) (*slog.Logger, error) {
	terminal := isTerminal(in.Stderr)
	switch {
	case l.format == "text", l.format == "" && (terminal || forPeople):
		return slog.New(newTextLog(in.Stderr, l.level, terminal && in.getenv("NO_COLOR") == "")), nil
	case l.format == "json", l.format == "":
		return slog.New(slog.NewJSONHandler(in.Stderr, &slog.HandlerOptions{Level: l.level})), nil
	}
	return nil, fmt.Errorf("unknown --log-format %q; use text or json", l.format)
}

// readByPeople is the annotation of a command whose log is text by default.
var readByPeople = map[string]string{"log": "text"}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// printable escapes the characters that would steer a terminal. Lines and tabs stay.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || !unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}
