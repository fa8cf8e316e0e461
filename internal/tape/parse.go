package tape

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth is how deeply JSON may nest, as in encoding/json.
const maxDepth = 10_000

// AddJSON validates one JSON value and appends it. An error gives a position,
// never the text.
func (t *Tape) AddJSON(src []byte) error {
	t.Source(src)
	p := parser{t, src}
	end := p.value(p.skipSpace(0), 0)
	if end >= 0 {
		if end = p.skipSpace(end); end == len(src) {
			return nil
		}
		end = failAt(end)
	}
	switch {
	case end == tooDeep:
		return fmt.Errorf("the JSON nests more than %d levels deep", maxDepth)
	case failAt(end) >= len(src):
		return errors.New("the JSON ends early")
	default:
		return fmt.Errorf("invalid JSON at byte %d", failAt(end))
	}
}

// A parser's methods take a position and return the one after what they read.
// A negative result is tooDeep, or failAt of the bad byte.
type parser struct {
	*Tape
	src []byte
}

const tooDeep = -1

// failAt is its own inverse.
func failAt(i int) int { return -2 - i }

// at returns 0, which is valid nowhere, past the end.
func (p *parser) at(i int) byte {
	if uint(i) < uint(len(p.src)) {
		return p.src[i]
	}
	return 0
}

func (p *parser) skipSpace(i int) int {
	for ; uint(i) < uint(len(p.src)); i++ {
		if c := p.src[i]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			break
		}
	}
	return i
}

func (p *parser) value(i, depth int) int {
	switch p.at(i) {
	case '"':
		return p.quoted(i + 1)
	case '{':
		return p.container(i, depth, Object, '}')
	case '[':
		return p.container(i, depth, Array, ']')
	case 't':
		return p.literal(i, "true", True)
	case 'f':
		return p.literal(i, "false", False)
	case 'n':
		return p.literal(i, "null", Null)
	default:
		return p.number(i)
	}
}

func (p *parser) literal(i int, word string, kind Kind) int {
	end := i + len(word)
	if end > len(p.src) || string(p.src[i:end]) != word {
		return failAt(i)
	}
	p.nodes = append(p.nodes, node{kind: kind})
	return end
}

func (p *parser) container(i, depth int, kind Kind, closer byte) int {
	if depth == maxDepth {
		return tooDeep
	}
	open := p.Open(kind)
	if i = p.skipSpace(i + 1); p.at(i) == closer {
		p.Close(open, 0)
		return i + 1
	}
	for count := 1; ; count++ {
		if kind == Object {
			if p.at(i) != '"' {
				return failAt(i)
			}
			if i = p.quoted(i + 1); i < 0 {
				return i
			}
			if i = p.skipSpace(i); p.at(i) != ':' {
				return failAt(i)
			}
			i = p.skipSpace(i + 1)
		}
		if i = p.value(i, depth+1); i < 0 {
			return i
		}
		switch i = p.skipSpace(i); p.at(i) {
		case ',':
			i = p.skipSpace(i + 1)
		case closer:
			p.Close(open, count)
			return i + 1
		default:
			return failAt(i)
		}
	}
}

func (p *parser) digits(i int) int {
	start := i
	for p.at(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return failAt(i)
	}
	return i
}

func (p *parser) number(start int) int {
	i, sign := start, int64(1)
	if p.at(i) == '-' {
		i, sign = i+1, -1
	}
	first, n := i, int64(0)
	for ; p.at(i)-'0' <= 9; i++ {
		n = 10*n + int64(p.src[i]-'0')
	}
	if i == first || p.src[first] == '0' && i > first+1 {
		return failAt(first)
	}
	whole := i
	if p.at(i) == '.' {
		if i = p.digits(i + 1); i < 0 {
			return i
		}
	}
	if p.at(i)|0x20 == 'e' {
		if i++; p.at(i) == '+' || p.at(i) == '-' {
			i++
		}
		if i = p.digits(i); i < 0 {
			return i
		}
	}
	switch {
	case i == whole && i-first > 18: // n may have overflowed
		p.AddSpan(BigInt, start, i)
	case i > whole || n == 0 && sign < 0:
		p.AddSpan(Number, start, i)
	default:
		p.AddInt(sign * n)
	}
	return i
}

// quoted reads a string whose opening quote is before start.
func (p *parser) quoted(start int) int {
	i := start + plainPrefix(p.src[start:])
	if p.at(i) == '"' {
		p.AddSpan(String, start, i)
		return i + 1
	}
	return p.unescape(start)
}

func (p *parser) unescape(i int) int {
	first := len(p.text)
	for {
		plain := i + plainPrefix(p.src[i:])
		p.text, i = append(p.text, p.src[i:plain]...), plain
		switch p.at(i) {
		case '"':
			p.nodes = append(p.nodes, node{kind: String, size: uint32(len(p.text) - first), word: uint64(first)})
			return i + 1
		case '\\':
			if i = p.escape(i); i < 0 {
				return i
			}
		default:
			_, size := utf8.DecodeRune(p.src[i:])
			if size <= 1 { // the end, a control character or bad UTF-8
				return failAt(i)
			}
			p.text, i = append(p.text, p.src[i:i+size]...), i+size
		}
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func (p *parser) escape(i int) int {
	if c := unescaped[p.at(i+1)]; c != 0 {
		p.text = append(p.text, c)
		return i + 2
	}
	r := p.codeUnit(i)
	if r < 0 {
		return failAt(i)
	}
	if !utf16.IsSurrogate(r) {
		p.text = utf8.AppendRune(p.text, r)
		return i + 6
	}
	if pair := utf16.DecodeRune(r, p.codeUnit(i+6)); pair != utf8.RuneError {
		p.text = utf8.AppendRune(p.text, pair)
		return i + 12
	}
	// AppendRune would turn a lone surrogate into U+FFFD, which JSON.parse does not.
	p.text = append(p.text, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
	return i + 6
}

// codeUnit returns the value of the \uXXXX at i, or -1.
func (p *parser) codeUnit(i int) rune {
	if i+6 > len(p.src) || p.src[i] != '\\' || p.src[i+1] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(string(p.src[i+2:i+6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}
