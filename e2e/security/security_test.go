package security_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/internal/testpki"
)

// Every run of hark here is also searched for secrets: see [site.hark].
func TestSecurity(t *testing.T) {
	s := newSite(t)
	t.Run("Java reads", s.javaReads)
	t.Run("Hark reads", s.harkReads)
	t.Run("never connects", s.neverConnects)
	t.Run("tokens are renewed", s.tokensAreRenewed)
	t.Run("platform", s.platform)
	t.Run("permissions", s.permissions)
	t.Run("advertised address", func(t *testing.T) {
		s.hark(t, "check", "", "-b", s.values["PLAINTEXT"]).expect(1, "correct its advertised.listeners")
	})
}

func (s *site) javaReads(t *testing.T) {
	var files []string
	for name, text := range sharedFiles {
		files = append(files, s.file(t, name, text))
	}
	output := cluster.Output(t, cluster.Tool(t, cluster.Path("e2e", "security", "Consumers.java"), append([]string{s.topic}, files...)...))
	for _, file := range files {
		if !strings.Contains(output, file+" greetings\n") {
			t.Errorf("Java read nothing with %s:\n%s", file, output)
		}
	}
}

func (s *site) harkReads(t *testing.T) {
	for _, files := range []map[string]string{sharedFiles, harkFiles} {
		for name, text := range files {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				file := s.file(t, name, text)
				s.hark(t, "check", "", "-F", file).expect(0)
				s.hark(t, "run", "", "-F", file).stopAfter("read greetings")
			})
		}
	}
}

func (s *site) neverConnects(t *testing.T) {
	for name, bad := range badFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := s.file(t, name, bad.text)
			s.hark(t, "check", "", "-F", file).expect(bad.code, bad.cause)
			run := s.hark(t, "run", "", "-F", file)
			if bad.code == 2 {
				run.expect(2, bad.cause)
			} else {
				run.stopAfter(bad.cause)
			}
			if strings.Contains(run.Printed(), "read greetings") {
				t.Error("the record was read")
			}
		})
	}
}

// The broker ends a session when its token expires.
func (s *site) tokensAreRenewed(t *testing.T) {
	topic := s.kafka.Topic(t, 1)
	s.produce(t, topic, "early")
	run := s.hark(t, "run", fmt.Sprintf("topic = %q", topic), "-F", s.file(t, "brief", oauth+"sasl.oauthbearer.client.id=brief"))
	run.Await("read early", 1)
	before := s.briefTokens.Load()
	cluster.Await(t, "two more tokens", func() bool { return s.briefTokens.Load() >= before+2 })
	s.produce(t, topic, "late")
	run.stopAfter("read late")
}

func (s *site) platform(t *testing.T) {
	for name, variables := range map[string][]string{
		"text": {"KAFKA_CA=" + s.read(t, "ca.crt"), "KAFKA_CERTIFICATE=" + s.read(t, "client.crt"), "KAFKA_PRIVATE_KEY=" + s.read(t, "client.key")},
		"files": {
			"KAFKA_CA_PATH=" + s.stores + "/ca.crt", "KAFKA_CERTIFICATE_PATH=" + s.stores + "/client.crt", "KAFKA_PRIVATE_KEY_PATH=" + s.stores + "/client.key",
		},
		"stores": {
			"KAFKA_TRUSTSTORE_PATH=" + s.stores + "/legacy-trust.jks", "KAFKA_KEYSTORE_PATH=" + s.stores + "/legacy.p12", "KAFKA_CREDSTORE_PASSWORD=store-hunter2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s.harkIn(t, append(variables, "KAFKA_BROKERS="+s.values["MUTUAL"]), "run", "").stopAfter("read greetings")

			// The platform's certificate would open this listener, but the user named it.
			check := s.harkIn(t, append(variables, "KAFKA_BROKERS="+s.values["TLS"]), "check", "", "-F", s.file(t, "mine", mutualTLS+trustPEM))
			check.expect(1, "not using the platform's credentials", "client certificate")
		})
	}
}

func (s *site) permissions(t *testing.T) {
	deadLetters := s.kafka.Topic(t, 1)
	file := s.file(t, "guest", loginTLS+"sasl.mechanism=PLAIN\nsasl.username=guest\nsasl.password=${PASSWORD}")
	check := func() *process {
		return s.hark(t, "check", fmt.Sprintf("group = guests, dead-letter = %q", deadLetters), "-F", file)
	}
	// allow waits until the broker applies the new entries.
	allow := func(group, topic, deadLetter kadm.ACLOperation, sign string) {
		for _, acl := range []*kadm.ACLBuilder{
			kadm.NewACLs().Groups("guests").Operations(group),
			kadm.NewACLs().Topics(s.topic).Operations(topic),
			kadm.NewACLs().Topics(deadLetters).Operations(deadLetter),
		} {
			_, err := kadm.NewClient(s.kafka.Client(t)).CreateACLs(t.Context(), acl.ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:guest"))
			testpki.Check(t, err)
		}
		cluster.Await(t, sign, func() bool {
			p := check()
			_ = p.Wait() // The output tells.
			return strings.Contains(p.Printed(), sign)
		})
	}
	check().expect(1, "ACL on the topic", "Read on the group", "3 checks failed")
	allow(kadm.OpDescribe, kadm.OpDescribe, kadm.OpRead, "lacks WRITE")
	check().expect(1, "lacks READ", "Read on the group", "3 checks failed")
	allow(kadm.OpRead, kadm.OpRead, kadm.OpWrite, "All checks passed")
	s.hark(t, "run", "group = guests", "-F", file).stopAfter("read greetings")
}
