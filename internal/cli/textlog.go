package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// A textLog writes the log for a person: a short time, the level, the message, the
// attributes as [slog.TextHandler] quotes them, and any stack on lines of its own.
//
// Its only escape sequences are its own colours. Colouring handlers such as tint
// pass on those in a value, and a handler's error can carry any text.
type textLog struct {
	slog.Handler // writes to the screen's attributes
	*screen
}

// A screen is shared by a textLog and those derived from it.
type screen struct {
	out    io.Writer
	colour bool

	mu         sync.Mutex
	attributes bytes.Buffer
}

func newTextLog(out io.Writer, level slog.Level, colour bool) textLog {
	s := &screen{out: out, colour: colour}
	return textLog{slog.NewTextHandler(&s.attributes, &slog.HandlerOptions{Level: level, ReplaceAttr: onlyAttributes}), s}
}

func onlyAttributes(groups []string, a slog.Attr) slog.Attr {
	switch {
	case len(groups) == 0 && (a.Key == slog.LevelKey || a.Key == slog.MessageKey):
		return slog.Attr{}
	case a.Value.Kind() == slog.KindDuration && a.Value.Duration() > time.Millisecond:
		return slog.Duration(a.Key, a.Value.Duration().Round(time.Millisecond))
	}
	return a
}

func (l textLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return textLog{l.Handler.WithAttrs(attrs), l.screen}
}

func (l textLog) WithGroup(name string) slog.Handler {
	return textLog{l.Handler.WithGroup(name), l.screen}
}

func (l textLog) Handle(ctx context.Context, r slog.Record) error {
	rest, stack := slog.Record{Level: r.Level}, ""
	for a := range r.Attrs {
		if a.Key == "stack" {
			stack = indented(tidyStack(a.Value.String())) + "\n"
		} else {
			rest.AddAttrs(a)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.attributes.Reset()
	if err := l.Handler.Handle(ctx, rest); err != nil {
		return err
	}
	text := strings.TrimSpace(escapedLine(r.Message) + " " + printable(l.attributes.String()))
	_, err := fmt.Fprintf(l.out, "%s %s %s\n%s", r.Time.Format(time.TimeOnly), l.label(r.Level), text, stack)
	return err
}

func (s *screen) label(level slog.Level) string {
	const grey, red, green, yellow = 90, 31, 32, 33
	name, colour := "DBG", grey
	switch {
	case level >= slog.LevelError:
		name, colour = "ERR", red
	case level >= slog.LevelWarn:
		name, colour = "WRN", yellow
	case level >= slog.LevelInfo:
		name, colour = "INF", green
	}
	if !s.colour {
		return name
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, name)
}

// tidyStack drops the indent of a script's frames. Go's own, a tab, stays.
func tidyStack(stack string) string {
	return strings.ReplaceAll(strings.TrimSpace(stack), "\n    at ", "\nat ")
}
