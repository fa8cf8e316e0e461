package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

var (
	errKerberos = errors.New("logging in with Kerberos (GSSAPI) is not supported; use PLAIN, SCRAM, OAUTHBEARER or mutual TLS")
	errAWS      = errors.New("logging in with AWS IAM is not supported; use SCRAM or mutual TLS")
)

// securityName matches the names that must not be ignored, because the user
// would believe in a protection that is not there.
var securityName = regexp.MustCompile(`(?i)^(schema\.registry\.|enable\.)?(ssl|tls|sasl|security|https|basic\.auth|bearer\.auth)[._-]`)

// synonyms are other tools' words for the properties that decide what is read,
// as [squash] leaves them.
var synonyms = map[string]string{
	"broker": "bootstrap.servers", "brokers": "bootstrap.servers", "brokerlist": "bootstrap.servers",
	"brokerurl": "bootstrap.servers", "brokersurl": "bootstrap.servers", "kafkabrokers": "bootstrap.servers",
	"servers": "bootstrap.servers", "bootstrap": "bootstrap.servers", "bootstrapserversurl": "bootstrap.servers",
	"group": "group.id", "groupname": "group.id", "consumergroup": "group.id", "consumergroupid": "group.id",
	"offsetreset": "auto.offset.reset", "frombeginning": "auto.offset.reset",
	"schemaregistry": "schema.registry.url", "registryurl": "schema.registry.url",
	"ssl": "security.protocol", "tls": "security.protocol", "disabled": "enabled",
}

func newLayer(entries []Entry) (layer, error) {
	settings := layer{}
	for _, entry := range entries {
		set, err := newSetting(entry)
		if err != nil {
			return nil, err
		}
		settings[set.key()] = set
	}
	for _, entry := range entries {
		if err := settings.checkName(entry); err != nil {
			return nil, err
		}
	}
	return settings, nil
}

func newSetting(entry Entry) (setting, error) {
	// Java's client trims every value, passwords included.
	entry.Name, entry.Value = strings.TrimSpace(entry.Name), strings.Trim(entry.Value, " \t\r\n\f")
	set := setting{Entry: entry, property: byName[entry.Name]}
	if set.property == nil || set.Value == "" {
		return set, nil
	}
	value, err := set.property.kind.parse(set.Value)
	if err != nil {
		return set, set.errorf("%w", err)
	}
	set.Value = value
	return set, nil
}

// key is the name that a layer keeps the setting under.
func (s setting) key() string {
	if s.property != nil {
		return s.property.name
	}
	return s.Name
}

// checkName refuses a known name that clashes with another in the layer, and
// an unknown one that would do harm if it were ignored.
func (l layer) checkName(entry Entry) error {
	name := strings.TrimSpace(entry.Name)
	if known := byName[name]; known != nil {
		for _, rival := range known.rivals {
			if other := l[rival]; other.Value != "" && l[known.name].Value != "" {
				return l[known.name].errorf("cannot be used together with %s; remove one", other.Name)
			}
		}
		return nil
	}
	set := l[name]
	switch meant := l.nearMiss(name); {
	case strings.HasPrefix(name, "sasl.kerberos."):
		return set.errorf("%w", errKerberos)
	case strings.HasPrefix(name, "sasl.") && strings.Contains(set.Value, "amazon.msk"):
		return set.errorf("%w", errAWS)
	case name == "config.providers":
		return set.errorf("config providers are not supported; use ${VARIABLE} in hark.conf, or a second -F file")
	case meant != "":
		return set.errorf("not a client property; did you mean %s?", meant)
	case securityName.MatchString(name):
		return set.errorf("this security setting is not supported; remove it, or see docs/properties.md for those that are")
	}
	return nil
}

// nearMiss returns the vital or connection property that an unknown name was
// likely meant to be.
func (l layer) nearMiss(name string) string {
	squashed := squash(name)
	if meant, ok := synonyms[squashed]; ok {
		return meant
	}
	if known := bySquashed[squashed]; known != nil && known.connection {
		return known.name
	}
	best, bestDistance := "", 3
	for _, known := range vital {
		// With a prefix, the name is another tool's key if the bare one is there too.
		if _, set := l[known.name]; !set && known.name != "enabled" && hasDottedSuffix(name, known.name) {
			return known.name
		}
		want := squash(known.name)
		if max(len(squashed)-len(want), len(want)-len(squashed)) >= bestDistance {
			continue
		}
		if distance := levenshtein.Distance(squashed, want, nil); distance < bestDistance {
			best, bestDistance = known.name, distance
		}
	}
	return best
}

func hasDottedSuffix(name, suffix string) bool {
	return strings.HasSuffix(strings.ToLower(toDots.Replace(name)), "."+suffix)
}

var (
	toDots       = strings.NewReplacer("_", ".", "-", ".", " ", ".")
	noSeparators = strings.NewReplacer(".", "", "_", "", "-", "", " ", "")
)

// squash makes group.id, groupId, group-id and GROUP_ID alike.
func squash(name string) string { return strings.ToLower(noSeparators.Replace(name)) }

// Warnings describes the properties that are set but not used. Unknown
// properties share one warning.
func (p Properties) Warnings() []string {
	if p.stack == nil {
		return nil
	}
	var warnings, unknown []string
	for _, name := range slices.Sorted(maps.Keys(p.settings())) {
		if set := p.settings()[name]; set.property == nil {
			note := set.Origin
			if known := bySquashed[squash(name)]; known != nil {
				note += "; did you mean " + known.name + "?"
			}
			unknown = append(unknown, fmt.Sprintf("%s (%s)", set.printableName(), note))
		}
	}
	if len(unknown) > 0 {
		warnings = append(warnings, "ignoring properties that Hark does not use: "+strings.Join(unknown, ", "))
	}
	for _, address := range []string{"bootstrap.servers", "schema.registry.url"} {
		if slices.ContainsFunc(p.stack.withheld, func(s setting) bool { return s.only.property == address }) {
			warnings = append(warnings, "not using the platform's credentials, because "+address+" is not the platform's")
		}
	}
	if protocol := p.Get("security.protocol"); protocol != "" {
		if name := p.unusedSecurity(); name != "" {
			warnings = append(warnings, p.errorf(name, "not used, because security.protocol is %s", protocol).Error())
		}
	}
	if p.Get("group.protocol") == "consumer" && p.Get("partition.assignment.strategy") != "" {
		warnings = append(warnings, p.errorf("partition.assignment.strategy",
			"not used, because group.protocol is consumer; set group.remote.assignor").Error())
	}
	return warnings
}

const mask = "********"

var urlSecrets = regexp.MustCompile(`//[^/]*@|\?.*`)

// harmless reports whether text is short, and holds only letters and the given others.
func harmless(text string, longest int, others string) bool {
	return len(text) <= longest && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !strings.ContainsRune(others, r)
	})
}

// printableName hides an unknown name that does not look like one. A secret
// that wraps onto a second line of a file is read as a name.
func (s setting) printableName() string {
	dotted := strings.Contains(s.Name, ".") && harmless(s.Name, maxName, "0123456789._-")
	word := s.Name != "" && harmless(s.Name, 40, "_-")
	assigned := s.Value != "" || securityName.MatchString(s.Name)
	if byName[s.Name] != nil || assigned && (dotted || word) {
		return s.Name
	}
	return "an unreadable name"
}

func (s setting) printable() Entry {
	shown := Entry{Name: s.printableName(), Value: s.Value, Origin: s.Origin}
	switch {
	case s.Value == "":
	case s.property == nil || s.property.secret:
		shown.Value = mask
	case strings.Contains(s.Value, "-----BEGIN"): // A chain may come with its key.
		shown.Value = "(PEM text)"
	case strings.HasSuffix(s.key(), ".url"):
		shown.Value = urlSecrets.ReplaceAllStringFunc(s.Value, func(secret string) string {
			if secret[0] == '?' {
				return "?" + mask
			}
			return "//" + mask + "@"
		})
	}
	return shown
}

// quoted names a bad value in an error, unless it may hold more than was meant
// for it: a stray backslash joins the next line, password and all, to a value.
func quoted(value string) string {
	if harmless(value, 120, "0123456789_.:,/[] -") {
		return `"` + value + `"`
	}
	return "the value"
}
