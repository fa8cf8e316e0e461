package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A kind is the set of values that a property takes.
type kind struct {
	// values describes them on the reference page.
	values string
	// parse returns the canonical form of a value that is not empty.
	parse func(string) (string, error)
}

var (
	anyText  = kind{"text", func(value string) (string, error) { return value, nil }}
	oneLine  = kind{"text", parseLine}
	filePath = kind{"path", parseLine}.refusing("-----begin", errPEMForPath)
	boolean  = oneOf("true", "false")
	brokers  = listOf(kind{"`host:port`", parseBroker})
	httpURL  = kind{"URL", parseURL}
)

// Trying to open it would put a private key into the error.
var errPEMForPath = errors.New("takes a file's path, but holds PEM text; " +
	"text goes in ssl.truststore.certificates, ssl.keystore.certificate.chain or ssl.keystore.key")

func parseLine(value string) (string, error) {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return "", errors.New(`the value holds a control character; in a properties file, write each backslash as \\`)
	}
	return value, nil
}

func between(low, high int64) kind {
	values := fmt.Sprintf("%d to %d", low, high)
	if high >= math.MaxInt32 {
		values = fmt.Sprintf("%d or more", low)
	}
	return kind{values, func(value string) (string, error) {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < low || n > high {
			return "", fmt.Errorf("%s is not a whole number from %d to %d", quoted(value), low, high)
		}
		return strconv.FormatInt(n, 10), nil
	}}
}

func atLeast(low int64) kind { return between(low, math.MaxInt32) }

// oneOf takes the given words in any case.
func oneOf(words ...string) kind {
	return kind{"`" + strings.Join(words, "`, `") + "`", func(value string) (string, error) {
		for _, word := range words {
			if strings.EqualFold(word, value) {
				return word, nil
			}
		}
		return "", fmt.Errorf("%s is not supported; use %s", quoted(value), strings.Join(words, ", "))
	}}
}

// className takes a Java class, with or without its package, and gives the
// word that the table maps it to.
func className(classes map[string]string, fix string) kind {
	names := slices.Sorted(maps.Keys(classes))
	return kind{"`" + strings.Join(names, "`, `") + "`", func(value string) (string, error) {
		simple := value[strings.LastIndex(value, ".")+1:]
		for class, word := range classes {
			if strings.EqualFold(simple, class) || strings.EqualFold(value, word) {
				return word, nil
			}
		}
		return "", fmt.Errorf("%s is not supported; %s", quoted(value), fix)
	}}
}

// or also takes other spellings, given in lower case.
func (k kind) or(spellings map[string]string) kind {
	return kind{k.values, func(value string) (string, error) {
		if canonical, ok := spellings[strings.ToLower(value)]; ok {
			return canonical, nil
		}
		return k.parse(value)
	}}
}

// refusing explains why values that hold the given lower-case word are not taken.
func (k kind) refusing(word string, reason error) kind {
	return kind{k.values, func(value string) (string, error) {
		if strings.Contains(strings.ToLower(value), word) {
			return "", reason
		}
		return k.parse(value)
	}}
}

func listOf(item kind) kind {
	return kind{"list of " + item.values, func(value string) (string, error) {
		items := split(value)
		for i := range items {
			var err error
			if items[i], err = item.parse(items[i]); err != nil {
				return "", err
			}
		}
		return strings.Join(items, ","), nil
	}}
}

// split returns the items of a comma-separated list.
func split(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var (
	listenerPrefix = regexp.MustCompile(`^[\w-]+://`)
	hostName       = regexp.MustCompile(`^[\w.%:-]+$`)
)

// parseBroker keeps a listener prefix such as SSL://, so that
// [Properties.ClientOptions] can refuse to meet it with plaintext.
func parseBroker(value string) (string, error) {
	prefix := listenerPrefix.FindString(value)
	address := strings.ToLower(value[len(prefix):])
	if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
		address += ":9092"
	}
	host, port, err := net.SplitHostPort(address)
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 || !hostName.MatchString(host) {
		return "", fmt.Errorf("%s is not host:port; separate brokers with commas, without quotes", quoted(value))
	}
	return strings.ToUpper(prefix) + address, nil
}

func parseURL(value string) (string, error) {
	u, err := url.Parse(value)
	// An @ past the host means a password with an unescaped / ? or #.
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return "", errors.New("not a URL such as https://host:port; percent-encode any punctuation in a password")
	}
	u.Host = strings.ToLower(u.Host)
	if u.Path == "/" {
		u.Path = ""
	}
	return u.String(), nil
}
