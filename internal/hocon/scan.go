package hocon

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// reserved characters end unquoted text.
const reserved = "$\"{}[]:=,+#`^?!@*&\\"

var number = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)

// A scanner reads the words, strings and paths of one file.
type scanner struct {
	rest string
	at   Position
}

func newScanner(file, source string) *scanner {
	return &scanner{rest: strings.TrimPrefix(source, "\ufeff"), at: Position{file, 1, 1}}
}

func (s *scanner) position() Position    { return s.at }
func (s *scanner) atEnd() bool           { return s.rest == "" }
func (s *scanner) sees(text string) bool { return strings.HasPrefix(s.rest, text) }

// take consumes n bytes.
func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	for _, r := range taken {
		s.at.Column++
		if r == '\n' {
			s.at.Line, s.at.Column = s.at.Line+1, 1
		}
	}
	return taken
}

func (s *scanner) accept(text string) bool {
	if !s.sees(text) {
		return false
	}
	s.take(len(text))
	return true
}

// describe names what comes next, without quoting text that may be a secret.
func (s *scanner) describe() string {
	switch {
	case s.atEnd():
		return "the end of the file"
	case s.sees("\n"):
		return "the end of the line"
	case strings.Contains(reserved, s.rest[:1]):
		return "'" + s.rest[:1] + "'"
	}
	return "text"
}

func isSpace(r rune) bool {
	return unicode.Is(unicode.Z, r) || '\t' <= r && r <= '\r' || '\x1c' <= r && r <= '\x1f' || r == '\ufeff'
}

// skipSpace consumes white space within the line.
func (s *scanner) skipSpace() string {
	after := strings.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' && isSpace(r) })
	return s.take(len(s.rest) - len(after))
}

// skipLines consumes white space and comments, and says whether a line ended.
func (s *scanner) skipLines() (ended bool) {
	for {
		s.skipSpace()
		if s.sees("#") || s.sees("//") {
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.take(len(comment))
		}
		if !s.accept("\n") {
			return ended
		}
		ended = true
	}
}

// word consumes unquoted text, if that comes next.
func (s *scanner) word() string {
	start := 0
	if s.rest != "" && strings.ContainsAny(s.rest[:1], "-0123456789") {
		start = len(number.FindString(s.rest)) // the plus in 1e+5 is otherwise reserved
	}
	for i, r := range s.rest[start:] {
		if isSpace(r) || strings.ContainsRune(reserved, r) || strings.HasPrefix(s.rest[start+i:], "//") {
			return s.take(start + i)
		}
	}
	return s.take(len(s.rest))
}

func kindOfWord(word string) Kind {
	switch {
	case word == "null":
		return Null
	case word == "true", word == "false":
		return Bool
	case word[0] == '.' || number.FindString(word) != word:
		return String
	}
	if _, err := strconv.ParseInt(word, 10, 64); err != nil && !strings.ContainsAny(word, ".eE") {
		return String // too long for an integer: an identifier, as on the JVM
	}
	return Number
}

// quoted consumes a string in single or triple double quotes.
func (s *scanner) quoted() string {
	start := s.position()
	if s.accept(`"""`) {
		end := strings.Index(s.rest, `"""`)
		if end < 0 {
			fail(start, `this """ is never closed`)
		}
		for strings.HasPrefix(s.rest[end+3:], `"`) {
			end++
		}
		return s.take(end + 3)[:end]
	}
	for end := 1; end < len(s.rest) && s.rest[end] != '\n'; end++ {
		switch s.rest[end] {
		case '\\':
			end++
		case '"':
			var text string
			if json.Unmarshal([]byte(s.take(end+1)), &text) != nil {
				fail(start, `this string has a tab, a control character or a bad escape; write a backslash as \\, or use """triple quotes"""`)
			}
			return text
		}
	}
	fail(start, `this string is not closed on its line; add the closing ", or use """triple quotes""" for several lines`)
	return ""
}

// path consumes keys joined by dots, and the white space after them.
func (s *scanner) path() []string {
	var (
		start   = s.position()
		keys    []string
		key     strings.Builder
		written bool // "" is a key; nothing at all is not
		space   string
	)
	endKey := func() {
		if !written {
			fail(start, `this path has an empty key; remove the extra dot, or put the key in double quotes`)
		}
		if keys = append(keys, key.String()); len(keys) > maxDepth {
			fail(start, "this path has more than %d keys", maxDepth)
		}
		key.Reset()
		written = false
	}
	for ; ; space = s.skipSpace() {
		if s.sees(`"`) {
			key.WriteString(space + s.quoted())
			written = true
			continue
		}
		word := s.word()
		if word == "" {
			break
		}
		for i, part := range strings.Split(space+word, ".") {
			if i > 0 {
				endKey()
			}
			key.WriteString(part)
			written = written || part != ""
		}
	}
	if keys == nil && !written {
		fail(s.position(), "expected a key, found %s", s.describe())
	}
	endKey()
	return keys
}

// checkEncoding refuses a file that is not UTF-8, at its first bad byte. It also
// refuses one whose lines end in CR alone, which its first comment would swallow.
func (s scanner) checkEncoding() {
	if !strings.Contains(s.rest, "\n") && strings.Contains(strings.TrimSpace(s.rest), "\r") {
		fail(s.position(), "the lines end in CR alone; save the file with LF or CRLF line endings")
	}
	for i, r := range s.rest {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(s.rest[i:], "\ufffd") {
			s.take(i)
			fail(s.position(), "this is not UTF-8 text; save the file as UTF-8")
		}
	}
}
