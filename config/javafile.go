package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeText follows a byte-order mark if there is one, and otherwise leaves
// the bytes as they are.
func decodeText(origin string, data []byte) ([]byte, error) {
	if len(data) > maxSource {
		return nil, fmt.Errorf("%s: over 1 MiB, which is too large for client properties", origin)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return text, nil
}

const javaSpace = " \t\f"

var (
	lineBreak  = regexp.MustCompile(`\r\n?|\n`)
	javaPair   = regexp.MustCompile(`^((?:[^\\ \t\f:=]|\\.)*)[ \t\f]*[:=]?[ \t\f]*(.*)$`)
	javaEscape = regexp.MustCompile(`(?:\\u[[:xdigit:]]{4})+|\\.`)
)

// javaEntries reads the format of java.util.Properties. The Go library for it
// is not used: it ends a continued value at a CRLF, which would cut a login or
// a key short, breaks surrogate pairs, and keeps no line numbers.
func javaEntries(path string, data []byte) ([]Entry, error) {
	text, err := decodeText(path, data)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	lines := lineBreak.Split(string(text), -1)
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], javaSpace)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		origin := fmt.Sprintf("%s:%d", path, i+1)
		var logical strings.Builder
		for continues(line) {
			logical.WriteString(line[:len(line)-1])
			line = ""
			if i++; i < len(lines) {
				line = strings.TrimLeft(lines[i], javaSpace)
			}
		}
		logical.WriteString(line)
		if logical.Len() == 0 {
			continue
		}
		name, value, err := splitJavaPair(logical.String())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		entries = append(entries, Entry{Name: name, Value: value, Origin: origin})
	}
	return entries, nil
}

// continues reports whether a line ends in a backslash that is not escaped.
func continues(line string) bool {
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

func splitJavaPair(line string) (name, value string, err error) {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return "", "", errors.New(`this line is not UTF-8 text; save the file as UTF-8, or write other letters as \u00e5`)
	}
	unescape := func(escape string) string {
		if escape == `\u` {
			err = errors.New(`\u must be followed by four hex digits; write a backslash as \\`)
		}
		return unescapeJava(escape)
	}
	parts := javaPair.FindStringSubmatch(line)
	name = javaEscape.ReplaceAllStringFunc(parts[1], unescape)
	value = javaEscape.ReplaceAllStringFunc(parts[2], unescape)
	return name, value, err
}

// unescapeJava decodes one escape, or a run of \uXXXX, which may hold surrogate pairs.
func unescapeJava(escape string) string {
	if i := strings.IndexByte("tnrf", escape[1]); i >= 0 {
		return "\t\n\r\f"[i : i+1]
	}
	if escape[1] != 'u' {
		return escape[1:]
	}
	var units []uint16
	for digits := range strings.SplitSeq(escape[2:], `\u`) {
		unit, _ := strconv.ParseUint(digits, 16, 16)
		units = append(units, uint16(unit))
	}
	return string(utf16.Decode(units))
}
