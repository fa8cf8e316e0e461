package config

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/properties.md")

const referenceIntro = `# Client properties

<!-- Generated from config/table*.go by: go test ./config -run Reference -update -->

Hark takes Kafka's client properties under their Java names. Other spellings, mostly librdkafka's, follow a name in
brackets. Words such as ` + "`SASL_SSL`" + ` may be in any case, and lists are separated by commas.

A property that is not listed here is ignored, with one warning for all. It is an error instead if it is a security
setting, or a near miss of a name marked †. See [configuration](configuration.md) for where properties come from, and
[security](security.md) for examples.
`

func reference() string {
	var page strings.Builder
	page.WriteString(referenceIntro)
	for _, s := range table {
		fmt.Fprintf(&page, "\n## %s\n\n", s.title)
		if s.intro != "" {
			fmt.Fprintf(&page, "%s\n\n", s.intro)
		}
		if strings.HasPrefix(s.properties[0].name, registryPrefix+"ssl.") {
			continue // The introduction covers them.
		}
		page.WriteString("| Property | Values | Default | Meaning |\n| --- | --- | --- | --- |\n")
		for _, p := range s.properties {
			name, doc := "`"+p.name+"`", p.doc
			if p.vital {
				name += " †"
			}
			for _, alias := range p.aliases {
				if alias != registryPrefix+p.name {
					name += " (`" + alias + "`)"
				}
			}
			if p.secret {
				doc += " Secret."
			}
			fmt.Fprintf(&page, "| %s | %s | %s | %s |\n", name, p.kind.values, p.unset, doc)
		}
	}
	return strings.ReplaceAll(page.String(), "\n\n\n", "\n\n")
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../docs/properties.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != reference() {
		t.Errorf("%s is out of date (%v); run go test ./config -run Reference -update", path, err)
	}
}

// A property that the table marks secret, or should, is never shown.
func TestTableMarksSecrets(t *testing.T) {
	for name, p := range byName {
		for _, ending := range []string{"password", "secret", ".key", "key.pem", "jaas.config", "user.info", "auth.token"} {
			if strings.HasSuffix(name, ending) && !p.secret {
				t.Errorf("%s is not marked secret", name)
			}
		}
		for _, rival := range p.rivals {
			if byName[rival] == nil || byName[rival].name != rival {
				t.Errorf("%s has the unknown rival %s", name, rival)
			}
		}
		if !p.secret {
			continue
		}
		got, err := NewProperties(map[string]string{name: "hunter2"})
		shown := fmt.Sprintf("%v %+v %#v", got, Config{Kafka: got}, got) +
			fmt.Sprintf("%+v", struct{ hidden Properties }{got}) + fmt.Sprint(err, got.Entries(), got.Warnings(), got.Identity())
		if strings.Contains(shown, "hunter2") {
			t.Errorf("%s is shown: %s", name, shown)
		}
	}
}
