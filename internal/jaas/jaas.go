// Package jaas parses the value of sasl.jaas.config, as Kafka's Java client
// does with a StreamTokenizer. It imports nothing from Hark. No error quotes
// the text, since any part of it may be a password.
package jaas

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An Entry is a login module and its options.
type Entry struct {
	// Module is the class's name without its package, which is often shaded.
	Module  string
	Options map[string]string
}

var (
	lexeme = regexp.MustCompile(`^(?s:` +
		`([\x00- ]+|/\*.*?\*/|//[^\r\n]*)` + // space or a comment
		`|([\w$.\x{a0}-\x{10ffff}-]+|"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*')` + // a word or a string
		`|[=;])`)
	escape = regexp.MustCompile(`\\(?s:[0-3][0-7]{0,2}|[4-7][0-7]?|.)`)
)

// A token is a word or string with its text, or else one of the marks = and ;.
type token struct {
	mark byte
	text string
}

// Parse reads exactly one entry: a class, a flag, options and a semicolon.
func Parse(text string) (Entry, error) {
	tokens, err := scan(text)
	if err != nil {
		return Entry{}, err
	}
	flags := []string{"required", "requisite", "sufficient", "optional"}
	if len(tokens) < 2 || tokens[0].mark != 0 || !slices.Contains(flags, strings.ToLower(tokens[1].text)) {
		return Entry{}, errors.New(`expected a login module's class and "required", with no quotes around the whole`)
	}
	class := tokens[0].text
	entry := Entry{Module: class[strings.LastIndex(class, ".")+1:], Options: map[string]string{}}
	for tokens = tokens[2:]; len(tokens) > 0 && tokens[0].mark != ';'; tokens = tokens[3:] {
		if len(tokens) < 3 || tokens[0].mark != 0 || tokens[1].mark != '=' || tokens[2].mark != 0 {
			return Entry{}, errors.New(`expected options of the form name="value"`)
		}
		entry.Options[tokens[0].text] = tokens[2].text
	}
	switch {
	case len(tokens) == 0:
		return Entry{}, errors.New(`it must end with a semicolon; to continue on the next line of a properties file, end this one with \`)
	case len(tokens) > 1:
		return Entry{}, errors.New("text follows the semicolon; give one login module, and quote its values")
	}
	return entry, nil
}

func scan(text string) ([]token, error) {
	var tokens []token
	for text != "" {
		match := lexeme.FindStringSubmatch(text)
		if match == nil {
			return nil, errors.New("a quote is not closed, or a value with punctuation is not in quotes")
		}
		switch word := match[2]; {
		case match[1] != "":
		case word == "":
			tokens = append(tokens, token{mark: text[0]})
		case word[0] == '"' || word[0] == '\'':
			tokens = append(tokens, token{text: escape.ReplaceAllStringFunc(word[1:len(word)-1], unescape)})
		case strings.ContainsAny(word, "\u00a0“”‘’"):
			return nil, errors.New("it holds a no-break space or a curly quote, as text from a web page does; type those again")
		default:
			tokens = append(tokens, token{text: word})
		}
		text = text[len(match[0]):]
	}
	return tokens, nil
}

func unescape(sequence string) string {
	if code, err := strconv.ParseUint(sequence[1:], 8, 8); err == nil {
		return string(rune(code))
	}
	if i := strings.IndexByte("abfnrtv", sequence[1]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i : i+1]
	}
	return sequence[1:]
}
