package config

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ErrDisabled is the result of any attempt to connect while the property
// enabled is false.
var ErrDisabled = errors.New("connections are turned off, because the property enabled is false")

// Brokers returns the bootstrap addresses, each as host:port.
func (p Properties) Brokers() []string {
	addresses := split(cmp.Or(p.Get("bootstrap.servers"), "localhost:9092"))
	for i, address := range addresses {
		addresses[i] = listenerPrefix.ReplaceAllString(address, "")
	}
	return addresses
}

// ClientOptions returns what any client needs: brokers, TLS, SASL, client id
// and timeouts. It reads the key and trust stores, but connects to nothing.
// An error is a fault in the configuration.
func (p Properties) ClientOptions() ([]kgo.Opt, error) {
	if !p.Enabled() {
		return []kgo.Opt{kgo.Dialer(refuseToDial)}, nil
	}
	if err := p.checkFit(); err != nil {
		return nil, err
	}
	opts, err := p.securityOptions()
	if err != nil {
		return nil, err
	}
	opts = append(opts, kgo.SeedBrokers(p.Brokers()...), kgo.ClientID(cmp.Or(p.Get("client.id"), "hark")))
	if d, ok := p.millis("request.timeout.ms"); ok {
		opts = append(opts, kgo.RequestTimeoutOverhead(d))
	}
	// Java takes any value for these two; the client here has bounds.
	if n, ok := p.number("connections.max.idle.ms"); ok {
		if n <= 0 {
			n = math.MaxInt
		}
		opts = append(opts, kgo.ConnIdleTimeout(time.Duration(min(max(n, 100), 900_000))*time.Millisecond))
	}
	if n, ok := p.number("metadata.max.age.ms"); ok {
		age := time.Duration(min(max(n, 10), 3_600_000)) * time.Millisecond
		opts = append(opts, kgo.MetadataMaxAge(age), kgo.MetadataMinAge(min(age, 5*time.Second)))
	}
	if p.Get("retry.backoff.ms") != "" || p.Get("retry.backoff.max.ms") != "" {
		opts = append(opts, kgo.RetryBackoffFn(p.backoff()))
	}
	return opts, nil
}

func (p Properties) securityOptions() ([]kgo.Opt, error) {
	timeout, _ := p.millis("socket.connection.setup.timeout.ms")
	timeout = cmp.Or(timeout, 10*time.Second)
	opts := []kgo.Opt{kgo.DialTimeout(timeout)}
	if p.usesTLS() {
		client, err := p.tlsClient("")
		if err != nil {
			return nil, err
		}
		opts = append(opts, kgo.Dialer(client.dialer(timeout)))
	}
	if p.usesSASL() {
		mechanism, err := p.mechanism()
		if err != nil {
			return nil, err
		}
		opts = append(opts, kgo.SASL(mechanism))
	}
	return opts, nil
}

func refuseToDial(context.Context, string, string) (net.Conn, error) { return nil, ErrDisabled }

func (p Properties) backoff() func(failures int) time.Duration {
	first, _ := p.millis("retry.backoff.ms")
	longest, _ := p.millis("retry.backoff.max.ms")
	first, longest = cmp.Or(first, 250*time.Millisecond), cmp.Or(longest, 5*time.Second)
	return func(failures int) time.Duration {
		return min(first<<min(max(failures-1, 0), 12), longest)
	}
}

// checkFit finds the faults that only show once all layers are stacked.
func (p Properties) checkFit() error {
	if set, ok := p.settings()["bootstrap.servers"]; ok && set.Value == "" {
		return set.errorf("empty; name a broker, or leave the property out to use the platform's")
	}
	// As from an empty variable, which must not turn a weaker source's TLS off.
	if set, ok := p.settings()["security.protocol"]; ok && set.Value == "" {
		return set.errorf("empty; set it to SSL, SASL_SSL, SASL_PLAINTEXT or PLAINTEXT, or leave the property out")
	}
	if err := p.checkZooKeeper(); err != nil {
		return err
	}
	session, _ := p.millis("session.timeout.ms")
	if heartbeat, _ := p.millis("heartbeat.interval.ms"); heartbeat >= cmp.Or(session, 45*time.Second) {
		return p.errorf("heartbeat.interval.ms", "must be below session.timeout.ms; a third of it is usual")
	}
	if p.Get("security.protocol") != "" {
		return nil
	}
	// Java would connect in plaintext here, which is rarely what was meant.
	const fix = "security.protocol is not set; set it to SSL, SASL_SSL, SASL_PLAINTEXT or PLAINTEXT"
	if name := p.unusedSecurity(); name != "" {
		return p.errorf(name, "is set, but "+fix)
	}
	if servers := p.Get("bootstrap.servers"); strings.Contains(servers, "SSL://") || strings.Contains(servers, "SASL_") {
		return p.errorf("bootstrap.servers", "names a secured listener, but "+fix)
	}
	return nil
}

func (p Properties) usesTLS() bool  { return strings.HasSuffix(p.Get("security.protocol"), "SSL") }
func (p Properties) usesSASL() bool { return strings.HasPrefix(p.Get("security.protocol"), "SASL") }

// unusedSecurity names a store, key or login that the protocol has no use for.
func (p Properties) unusedSecurity() string {
	var names []string
	if !p.usesTLS() {
		names = append(names, "ssl.truststore.location", "ssl.truststore.certificates",
			"ssl.keystore.location", "ssl.keystore.key", "ssl.key.location")
	}
	if !p.usesSASL() {
		names = append(names, "sasl.jaas.config", "sasl.username", "sasl.password", "sasl.oauthbearer.token.endpoint.url")
	}
	return p.firstSet(names...)
}

// firstSet returns the first of the names that has a value, or "".
func (p Properties) firstSet(names ...string) string {
	for _, name := range names {
		if p.Get(name) != "" {
			return name
		}
	}
	return ""
}

var codecs = map[string]kgo.CompressionCodec{
	"": kgo.NoCompression(), "none": kgo.NoCompression(), "gzip": kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// ProducerOptions returns what a producer needs beside [Properties.ClientOptions].
// It leaves the partitioner to the caller. To insist on acks=all and
// idempotence, override enable.idempotence with true first.
func (p Properties) ProducerOptions() []kgo.Opt {
	opts := []kgo.Opt{kgo.ProducerBatchCompression(codecs[p.Get("compression.type")])}
	switch idempotent, acks := p.Get("enable.idempotence"), p.Get("acks"); {
	case idempotent == "true":
	case acks == "0":
		opts = append(opts, kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.NoAck()))
	case acks == "1":
		opts = append(opts, kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck()))
	case idempotent == "false":
		opts = append(opts, kgo.DisableIdempotentWrite())
	}
	if d, ok := p.millis("linger.ms"); ok {
		opts = append(opts, kgo.ProducerLinger(d))
	}
	if n, ok := p.number("max.request.size"); ok {
		const clientLimit = 1 << 30
		opts = append(opts, kgo.ProducerBatchMaxBytes(min(narrow(n), clientLimit)))
		if n > 100<<20 {
			opts = append(opts, kgo.BrokerMaxWriteBytes(clientLimit))
		}
	}
	if n, ok := p.number("buffer.memory"); ok {
		opts = append(opts, kgo.MaxBufferedBytes(n))
	}
	if n, ok := p.number("retries"); ok {
		opts = append(opts, kgo.RecordRetries(n))
	}
	return opts
}

// DeliveryTimeout bounds one send, and is zero for no limit. It is not among the
// [Properties.ProducerOptions], because the client's own option starts to count only
// once a record is buffered, and a send may wait for the broker before that.
func (p Properties) DeliveryTimeout() time.Duration {
	d, _ := p.millis("delivery.timeout.ms")
	return d
}

func narrow(n int) int32 { return int32(min(max(n, 0), math.MaxInt32)) }
