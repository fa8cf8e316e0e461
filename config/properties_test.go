package config_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/testpki"
)

// parse takes name=value pairs.
func parse(pairs ...string) (config.Properties, error) {
	return config.Flags{Settings: pairs}.Properties()
}

func properties(t *testing.T, pairs ...string) config.Properties {
	t.Helper()
	p, err := parse(pairs...)
	testpki.Check(t, err)
	return p
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestSpellingsOfOneConfigurationAreEqual(t *testing.T) {
	for _, pair := range [][2]string{
		{"security.protocol=SASL_SSL", " security.protocol = sasl_ssl "},
		{"bootstrap.servers=a:9092,[::1]:9092", "metadata.broker.list=A , [::1],"},
		{"sasl.mechanism=SCRAM-SHA-512", "sasl.mechanisms=scram-sha-512"},
		{"ssl.truststore.location=ca.pem", "ssl.ca.location=ca.pem"},
		{"basic.auth.user.info=a:b", "schema.registry.basic.auth.user.info=a:b"},
		{"schema.registry.url=https://a,http://b", "schema.registry.url=https://A/, http://b"},
		{"acks=all", "acks=-1"},
		{"auto.offset.reset=latest", "auto.offset.reset=largest"},
		{"value.deserializer=avro", "value.deserializer=io.confluent.kafka.serializers.KafkaAvroDeserializer"},
	} {
		if a, b := properties(t, pair[0]), properties(t, pair[1]); a.Identity() != b.Identity() {
			t.Errorf("%v differs from %v", a, b)
		}
	}
	if properties(t, "sasl.password=a").Identity() == properties(t, "sasl.password=b").Identity() {
		t.Error("two passwords have one identity")
	}
}

func TestIdentityDoesNotVary(t *testing.T) {
	pairs := []string{"sasl.jaas.config=", "sasl.username=ann", "sasl.password=pw"}
	want := properties(t, pairs...)
	for range 100 {
		if got := properties(t, pairs...); got.Identity() != want.Identity() {
			t.Fatalf("the same properties gave %v and %v", got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for pairs, want := range map[string]string{
		"groupId=g":                              "-X: groupId: not a client property; did you mean group.id?",
		"consumerGroupId=g":                      "did you mean group.id?",
		"brokers=a:1":                            "did you mean bootstrap.servers?",
		"boostrap.server=a:1":                    "did you mean bootstrap.servers?",
		"spring.kafka.bootstrap-servers=a:1":     "did you mean bootstrap.servers?",
		"AUTO_OFFSET_RESET=latest":               "did you mean auto.offset.reset?",
		"consumer.security.protocol=SSL":         "did you mean security.protocol?",
		"saslJaasConfig=x":                       "did you mean sasl.jaas.config?",
		"enable=false":                           "did you mean enabled?",
		"isolation.level=read_uncommitted":       "aborted records",
		"auto.offset.reset=by_duration:PT1H":     "use earliest, latest, none",
		"max.poll.records=0":                     "from 1 to",
		"session.timeout.ms=10s":                 `"10s" is not a whole number`,
		"bootstrap.servers=a:1 b:2":              "separate brokers with commas",
		"bootstrap.servers=a:99999":              "not host:port",
		"partition.assignment.strategy=com.x.Y":  "use CooperativeStickyAssignor",
		"value.deserializer=com.x.Mine":          "name a format",
		"key.deserializer=KafkaProtobufDeserial": "Protobuf",
		"schema.registry.url=registry:8081":      "not a URL",

		"security.protocol=TLS":                           "use PLAINTEXT, SSL",
		"sasl.mechanism=GSSAPI":                           "Kerberos",
		"sasl.kerberos.service.name=kafka":                "Kerberos",
		"sasl.jaas.config=x.Krb5LoginModule required;":    "Kerberos",
		"sasl.mechanism=AWS_MSK_IAM":                      "AWS IAM",
		"sasl.jaas.config=x.IAMLoginModule required;":     "AWS IAM",
		"sasl.jaas.config=PlainLoginModule required a=b;": "option is not supported",
		"sasl.login.callback.handler.class=com.x.Mine":    "no Java classes",
		"ssl.crl.location=crl.pem":                        "security setting is not supported",
		"schema.registry.ssl.provider=x":                  "security setting is not supported",
		"config.providers=file":                           "config providers",
		"enable.ssl.certificate.verification=false":       "always verified",
		"ssl.keystore.type=PKCS11":                        "use JKS",
		"ssl.ca.pem=-----BEGIN CERTIFICATE-----":          "not whole PEM text",
		"ssl.keystore.location=a|ssl.key.location=b":      "cannot be used together",

		"bootstrap.servers=": "empty",
		"security.protocol=": "empty",
		"session.timeout.ms=6000|heartbeat.interval.ms=6000":     "below session.timeout.ms",
		"ssl.truststore.location=ca.pem":                         "security.protocol is not set",
		"sasl.password=x":                                        "security.protocol is not set",
		"bootstrap.servers=SASL_SSL://a:1":                       "security.protocol is not set",
		"security.protocol=SASL_SSL":                             "needs sasl.mechanism",
		"security.protocol=SASL_SSL|sasl.mechanism=PLAIN":        "needs a user name",
		"security.protocol=SASL_SSL|sasl.mechanism=OAUTHBEARER":  "needs sasl.oauthbearer.token.endpoint.url",
		"security.protocol=SSL|ssl.ca.location=missing.pem":      "ssl.ca.location: open missing.pem",
		"security.protocol=SSL|ssl.key.location=key.pem":         "needs a certificate",
		"security.protocol=SSL|ssl.enabled.protocols=TLSv1.1":    "no secure way",
		"security.protocol=SSL|ssl.cipher.suites=SSL_RSA_WITH_X": "no secure way",
	} {
		t.Run(pairs, func(t *testing.T) {
			p, err := parse(strings.Split(pairs, "|")...)
			if err == nil {
				_, err = p.ClientOptions()
			}
			wantError(t, err, want)
		})
	}
}

func TestOtherToolsKeysDrawOneWarning(t *testing.T) {
	p := properties(t, "bootstrap.servers=a", "consumer.bootstrap.servers=b", "application.id=x", "metrics.enabled=true",
		"maxPollRecords=1", "enable.auto.commit=true", "key.serializer=a.B")
	want := []string{"ignoring properties that Hark does not use: application.id (-X), consumer.bootstrap.servers (-X), " +
		"maxPollRecords (-X; did you mean max.poll.records?), metrics.enabled (-X)"}
	if got := p.Warnings(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
	unused := properties(t, "security.protocol=SSL", "sasl.username=ann").Warnings()
	if len(unused) != 1 || !strings.Contains(unused[0], "sasl.username: not used") {
		t.Errorf("got %q", unused)
	}
}

func TestPrecedence(t *testing.T) {
	flags, err := config.Flags{
		Files: []string{
			testpki.Write(t, "1.properties", "client.id=1\ngroup.id=1\nclient.rack=1\nssl.keystore.location=1\nbootstrap.servers=one"),
			testpki.Write(t, "2.json", `{"group.id": 2, "client.rack": 2, "ssl.key.location": "2"}`),
		},
		Settings: []string{"client.rack=x", "bootstrap.servers=x"},
		Brokers:  "b",
	}.Properties()
	testpki.Check(t, err)
	p := properties(t, "client.id=conf", "acks=1").With(flags)
	if got, want := p.String(), "{acks=1 bootstrap.servers=b:9092 client.id=1 client.rack=x group.id=2 ssl.key.location=2}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := p.WithoutConnection().String(), "{acks=1 client.id=1 client.rack=x group.id=2}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// options builds a client and returns a reader of its options.
func options(t *testing.T, p config.Properties) func(option any) string {
	t.Helper()
	opts, err := p.ClientOptions()
	testpki.Check(t, err)
	opts = append(append(append(opts, p.ProducerOptions()...), p.Consumer().FetchOptions...), p.Consumer().GroupOptions...)
	client, err := kgo.NewClient(opts...)
	testpki.Check(t, err)
	t.Cleanup(client.Close)
	return func(option any) string {
		balancers, ok := client.OptValue(option).([]kgo.GroupBalancer)
		if !ok {
			return fmt.Sprint(client.OptValue(option))
		}
		var names []string
		for _, b := range balancers {
			names = append(names, b.ProtocolName())
		}
		return strings.Join(names, ",")
	}
}

func TestPropertiesReachTheClient(t *testing.T) {
	servers := "bootstrap.servers=" + broker(t)
	const java = "org.apache.kafka.clients.consumer."
	for _, c := range []struct {
		pairs  string
		option any
		want   any
	}{
		{"acks=all", kgo.Balancers, "cooperative-sticky"},
		{"acks=all", kgo.FetchIsolationLevel, 1},
		{"acks=all", kgo.DisableIdempotentWrite, false},
		{"partition.assignment.strategy=" + java + "RangeAssignor, " + java + "RoundRobinAssignor,sticky", kgo.Balancers, "range,roundrobin,sticky"},
		{"group.protocol=consumer", kgo.ServerSideBalancer, true},
		{"group.protocol=consumer|partition.assignment.strategy=roundrobin|group.remote.assignor=range", kgo.Balancers, "range"},
		{"group.instance.id=pod-1", kgo.InstanceID, "pod-1"},
		{"session.timeout.ms=900", kgo.HeartbeatInterval, 300 * time.Millisecond},
		{"client.rack=a", kgo.Rack, "a"},
		{"fetch.min.bytes=9", kgo.FetchMinBytes, 9},
		{"client.id=billing", kgo.ClientID, "billing"},
		{"connections.max.idle.ms=-1", kgo.ConnIdleTimeout, 15 * time.Minute},
		{"metadata.max.age.ms=1000", kgo.MetadataMaxAge, time.Second},
		{"acks=1", kgo.RequiredAcks, kgo.LeaderAck()},
		{"acks=0|enable.idempotence=true", kgo.RequiredAcks, kgo.AllISRAcks()},
		{"compression.type=zstd", kgo.ProducerBatchCompression, []kgo.CompressionCodec{kgo.ZstdCompression()}},
		{"linger.ms=7", kgo.ProducerLinger, 7 * time.Millisecond},
		{"max.request.size=2000000000", kgo.ProducerBatchMaxBytes, 1 << 30},
	} {
		p := properties(t, append(strings.Split(c.pairs, "|"), servers)...)
		if got := options(t, p)(c.option); got != fmt.Sprint(c.want) {
			t.Errorf("%s gave %s, want %v", c.pairs, got, c.want)
		}
	}
}

func TestConsumer(t *testing.T) {
	got := properties(t, "group.id=g", "max.poll.records=5", "max.poll.interval.ms=60000", "fetch.max.wait.ms=0",
		"max.partition.fetch.bytes=7", "key.deserializer=org.apache.kafka.common.serialization.LongDeserializer").Consumer()
	got.FetchOptions, got.GroupOptions = nil, nil
	want := config.Consumer{
		Group: "g", Reset: "earliest", MaxPollRecords: 5, MaxPollInterval: time.Minute,
		FetchMaxWait: 10 * time.Millisecond, PartitionMaxBytes: 7, KeyFormat: "long",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
