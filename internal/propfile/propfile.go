// Package propfile reads the format of java.util.Properties, from UTF-8 text.
// The Go library for it is not used: it ends a continued value at a CRLF, which
// cuts a login or a key short, breaks surrogate pairs, and keeps no line numbers.
//
// It imports nothing from Hark. No error quotes the text, which may be a secret.
package propfile

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Property is a name, its value, and the line that it starts on.
type Property struct {
	Name, Value string
	Line        int
}

const space = " \t\f"

var (
	lineBreak = regexp.MustCompile(`\r\n?|\n`)
	pair      = regexp.MustCompile(`^((?:[^\\ \t\f:=]|\\.)*)[ \t\f]*[:=]?[ \t\f]*(.*)$`)
	escape    = regexp.MustCompile(`(?:\\u[[:xdigit:]]{4})+|\\.`)
)

// Parse lists the properties in the order written. With an error, it returns
// the line at fault.
func Parse(text string) (properties []Property, faultyLine int, err error) {
	lines := lineBreak.Split(text, -1)
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], space)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		property := Property{Line: i + 1}
		var logical strings.Builder
		for continues(line) {
			logical.WriteString(line[:len(line)-1])
			line = ""
			if i++; i < len(lines) {
				line = strings.TrimLeft(lines[i], space)
			}
		}
		logical.WriteString(line)
		if logical.Len() == 0 {
			continue
		}
		if property.Name, property.Value, err = splitPair(logical.String()); err != nil {
			return nil, property.Line, err
		}
		properties = append(properties, property)
	}
	return properties, 0, nil
}

// continues reports whether a line ends in a backslash that is not escaped.
func continues(line string) bool {
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

func splitPair(line string) (name, value string, err error) {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return "", "", errors.New(`this line is not UTF-8 text; save the file as UTF-8, or write other letters as \u00e5`)
	}
	decode := func(sequence string) string {
		if sequence == `\u` {
			err = errors.New(`\u must be followed by four hex digits; write a backslash as \\`)
		}
		return unescape(sequence)
	}
	parts := pair.FindStringSubmatch(line)
	name = escape.ReplaceAllStringFunc(parts[1], decode)
	value = escape.ReplaceAllStringFunc(parts[2], decode)
	return name, value, err
}

// unescape decodes one escape, or a run of \uXXXX, which may hold surrogate pairs.
func unescape(sequence string) string {
	if i := strings.IndexByte("tnrf", sequence[1]); i >= 0 {
		return "\t\n\r\f"[i : i+1]
	}
	if sequence[1] != 'u' {
		return sequence[1:]
	}
	var units []uint16
	for digits := range strings.SplitSeq(sequence[2:], `\u`) {
		unit, _ := strconv.ParseUint(digits, 16, 16)
		units = append(units, uint16(unit))
	}
	return string(utf16.Decode(units))
}
