package config

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Entry is one property as someone wrote it.
type Entry struct {
	Name, Value string
	// Origin says where, for messages: "hark.conf:3:5", "-X" or "$KAFKA_BROKERS".
	Origin string
}

// Properties is an immutable set of client properties under their Java names.
// The zero value is valid and empty. Printing it shows no secret.
type Properties struct {
	// A pointer, so that fmt shows an address where it cannot call String.
	stack *stack
}

// A stack keeps every layer, not only the outcome, because a later layer can
// change which of the earlier settings apply: see [setting.only].
type stack struct {
	layers    []layer // weakest first
	effective layer
	withheld  []setting // platform credentials that the addresses rule out
	identity  string
}

// A layer holds the settings from one source, by canonical name.
type layer map[string]setting

// A setting is a validated entry, with its value in canonical form.
type setting struct {
	Entry
	property *property // nil when Hark does not know the name
	only     *audience // set on the platform's credentials
}

// An audience is the addresses that a credential may be sent to.
type audience struct {
	property  string // bootstrap.servers or schema.registry.url
	addresses []string
}

// NewProperties validates properties that a program supplies.
func NewProperties(values map[string]string) (Properties, error) {
	entries := make([]Entry, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, Entry{Name: name, Value: values[name], Origin: "the program"})
	}
	return FromEntries(entries...)
}

// FromEntries validates the entries of one source. Of two entries with one
// name the later wins. It opens no file: [Properties.ClientOptions] and
// [Properties.Registry] do, and they check that the properties fit together.
func FromEntries(entries ...Entry) (Properties, error) {
	settings, err := newLayer(entries)
	if err != nil {
		return Properties{}, err
	}
	return stacked(settings), nil
}

// With returns p overridden by stronger.
func (p Properties) With(stronger Properties) Properties {
	switch {
	case p.stack == nil:
		return stronger
	case stronger.stack == nil:
		return p
	}
	return stacked(slices.Concat(p.stack.layers, stronger.stack.layers)...)
}

// WithoutConnection returns p less its addresses, TLS settings and
// credentials, for use with a broker and registry other than the configured ones.
func (p Properties) WithoutConnection() Properties {
	kept := maps.Clone(p.settings())
	maps.DeleteFunc(kept, func(_ string, s setting) bool { return s.property != nil && s.property.connection })
	return stacked(kept)
}

func stacked(layers ...layer) Properties {
	layers = slices.DeleteFunc(layers, func(l layer) bool { return len(l) == 0 })
	if len(layers) == 0 {
		return Properties{}
	}
	s := &stack{layers: layers, effective: layer{}}
	for _, l := range layers {
		admitted := layer{}
		for name, set := range l {
			if set.only != nil && !set.only.admits(layers) {
				s.withheld = append(s.withheld, set)
				continue
			}
			if set.property != nil && set.Value != "" {
				for _, rival := range set.property.rivals {
					delete(s.effective, rival)
				}
			}
			admitted[name] = set
		}
		// Only now, or the map's order would decide whether an empty rival stays.
		maps.Copy(s.effective, admitted)
	}
	s.identity = s.effective.digest()
	return Properties{s}
}

// admits reports whether every address in force is one of the audience's. It
// compares addresses, not origins, since services often repeat the platform's
// own: bootstrap.servers = ${KAFKA_BROKERS}.
func (a *audience) admits(layers []layer) bool {
	for _, l := range slices.Backward(layers) {
		if set, ok := l[a.property]; ok {
			addresses := split(set.Value)
			foreign := func(address string) bool { return !slices.Contains(a.addresses, address) }
			return len(addresses) > 0 && !slices.ContainsFunc(addresses, foreign)
		}
	}
	return false
}

// digestKey keeps a logged identity from being used to test password guesses.
var digestKey = []byte(rand.Text())

func (l layer) digest() string {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(l)) {
		text = strconv.AppendQuote(strconv.AppendQuote(text, name), l[name].Value)
	}
	mac := hmac.New(sha256.New, digestKey)
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Identity is equal for equal properties within one process, whatever their
// order, spelling or origin. It holds no secret.
func (p Properties) Identity() string {
	if p.stack == nil {
		return ""
	}
	return p.stack.identity
}

func (p Properties) settings() layer {
	if p.stack == nil {
		return nil
	}
	return p.stack.effective
}

// Get returns a property's value in canonical form, or "" when it is unset.
func (p Properties) Get(name string) string {
	if known, ok := byName[name]; ok {
		name = known.name
	}
	return p.settings()[name].Value
}

// Enabled is false when the property enabled is. Nothing connects then.
func (p Properties) Enabled() bool { return p.Get("enabled") != "false" }

// Entries lists the properties in force, by name, in a form that is safe to
// print: secrets are masked, and so are the values of unknown properties.
func (p Properties) Entries() []Entry {
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(p.settings())) {
		entries = append(entries, p.settings()[name].printable())
	}
	return entries
}

// String lists [Properties.Entries] on one line.
func (p Properties) String() string {
	var pairs []string
	for _, e := range p.Entries() {
		pairs = append(pairs, e.Name+"="+e.Value)
	}
	return "{" + strings.Join(pairs, " ") + "}"
}

// number returns a property that the table declares to be a number.
func (p Properties) number(name string) (n int, ok bool) {
	n, err := strconv.Atoi(p.Get(name))
	return n, err == nil
}

// millis returns a property that the table declares to be in milliseconds.
func (p Properties) millis(name string) (d time.Duration, ok bool) {
	n, ok := p.number(name)
	return time.Duration(n) * time.Millisecond, ok
}

// errorf reports a fault in a property, with its origin if it is set.
func (p Properties) errorf(name, format string, args ...any) error {
	set, ok := p.settings()[name]
	if !ok {
		set.Name = name
	}
	return set.errorf(format, args...)
}

func (s setting) errorf(format string, args ...any) error {
	where := s.printableName()
	if s.Origin != "" {
		where = s.Origin + ": " + where
	}
	return fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...))
}
