package config

import (
	"errors"
	"math"
	"slices"
)

// A property is one row of the table that drives validation, masking and the
// reference page, docs/properties.md.
type property struct {
	name    string
	aliases []string // librdkafka's spellings, mostly
	kind    kind
	unset   string // what holds when the property is not set, for the reference page
	doc     string
	secret  bool
	// vital properties decide what is read or how safely, so a near miss of
	// the name is an error.
	vital bool
	// rivals say the same thing in another way. A stronger layer replaces
	// them, and one layer cannot hold both.
	rivals     []string
	connection bool // copied from the section
}

type section struct {
	title, intro string
	// connection marks addresses, TLS settings and credentials.
	connection bool
	properties []property
}

var table = []section{
	{title: "Connection", connection: true, properties: connectionProperties},
	{title: "Client", properties: clientProperties},
	{title: "Consumer", properties: consumerProperties},
	{
		title: "Producer", properties: producerProperties,
		intro: "Keys are partitioned with murmur2, as Java's producer does. " +
			"Dead letters and handlers' sends always use `acks=all` and the topic's own size limit.",
	},
	{title: "TLS", connection: true, properties: tlsProperties("")},
	{title: "SASL", connection: true, properties: saslProperties},
	{
		title: "Schema registry", connection: true, properties: registryProperties,
		intro: "The `basic.auth.*` and `bearer.auth.*` names may have `schema.registry.` before them.",
	},
	{
		title: "Schema registry TLS", connection: true, properties: tlsProperties(registryPrefix),
		intro: "Each property under [TLS](#tls) applies to the registry when it has `schema.registry.` before it, " +
			"as in `schema.registry.ssl.truststore.location`. The brokers' own do not apply to it.",
	},
	zooKeeperSection,
	{
		title: "Accepted without effect", properties: inertProperties,
		intro: "These are common in Java services' files, and draw no warning.",
	},
}

// byName finds a property by its name or an alias, and bySquashed by what
// [squash] makes of those. vital lists the vital properties.
var byName, bySquashed, vital = indexTable()

func indexTable() (exact, squashed map[string]*property, vitals []*property) {
	exact, squashed = map[string]*property{}, map[string]*property{}
	for _, s := range table {
		for _, p := range s.properties {
			p.connection = s.connection
			for _, name := range slices.Concat([]string{p.name}, p.aliases) {
				exact[name], squashed[squash(name)] = &p, &p
			}
			if p.vital {
				vitals = append(vitals, &p)
			}
		}
	}
	return exact, squashed, vitals
}

var connectionProperties = []property{
	{
		name: "bootstrap.servers", aliases: []string{"metadata.broker.list"}, kind: brokers, vital: true,
		unset: "`localhost:9092`", doc: "Brokers to ask for the rest of the cluster. The port defaults to 9092.",
	},
	{
		name: "security.protocol", kind: oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"), vital: true,
		unset: "`PLAINTEXT`", doc: "Required once a store, a key or a login is set.",
	},
}

var clientProperties = []property{
	{
		name: "enabled", kind: boolean.or(map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}), vital: true,
		unset: "`true`", doc: "When false, nothing connects and no credentials are needed.",
	},
	{name: "client.id", kind: oneLine, unset: "`hark`", doc: "Names the client in the brokers' logs and quotas."},
	{
		name: "request.timeout.ms", kind: between(100, 900_000), unset: "10000",
		doc: "How long to wait for a response, beyond any wait that the request asks for.",
	},
	{name: "socket.connection.setup.timeout.ms", kind: atLeast(1), unset: "10000", doc: "Bounds connecting, TLS included."},
	{
		name: "connections.max.idle.ms", kind: between(-1, math.MaxInt64), unset: "30000",
		doc: "Closes idle connections. Kept between 100 ms and 15 minutes; -1 and 0 mean the longest.",
	},
	{
		name: "metadata.max.age.ms", kind: between(0, math.MaxInt64), unset: "300000",
		doc: "How often to look for new partitions and topics. Kept between 10 ms and an hour.",
	},
	{name: "retry.backoff.ms", kind: atLeast(0), unset: "250", doc: "The first wait before a request is repeated. It doubles."},
	{name: "retry.backoff.max.ms", kind: atLeast(0), unset: "5000", doc: "The longest such wait."},
}

var deserializer = className(map[string]string{
	"StringDeserializer": "string", "UUIDDeserializer": "string",
	"ByteArrayDeserializer": "bytes", "ByteBufferDeserializer": "bytes", "BytesDeserializer": "bytes", "VoidDeserializer": "bytes",
	"IntegerDeserializer": "int", "LongDeserializer": "long", "DoubleDeserializer": "double",
	"KafkaAvroDeserializer": "avro", "SpecificAvroDeserializer": "avro", "GenericAvroDeserializer": "avro",
	"JsonDeserializer": "json", "KafkaJsonDeserializer": "json", "KafkaJsonSchemaDeserializer": "json",
}, "Hark runs no Java classes, so name a format: string, bytes, json, avro, int, long or double").
	refusing("protobuf", errors.New("the Protobuf format is not supported; use bytes and decode in the handler"))

var assignor = className(map[string]string{
	"CooperativeStickyAssignor": "cooperative-sticky", "StickyAssignor": "sticky",
	"RangeAssignor": "range", "RoundRobinAssignor": "roundrobin",
}, "use CooperativeStickyAssignor, StickyAssignor, RangeAssignor or RoundRobinAssignor")

var consumerProperties = []property{
	{name: "group.id", kind: oneLine, vital: true, doc: "The group of listeners that name none."},
	{
		name: "group.instance.id", kind: oneLine, vital: true,
		doc: "Static membership: a restart within the session timeout causes no rebalance. Give each process its own.",
	},
	{
		name: "group.protocol", kind: oneOf("classic", "consumer"), unset: "`classic`",
		doc: "`consumer` lets the broker assign partitions. Before Kafka 4, `classic` is used.",
	},
	{name: "group.remote.assignor", kind: oneOf("uniform", "range"), unset: "`uniform`", doc: "For `group.protocol=consumer`."},
	{
		name: "partition.assignment.strategy", kind: listOf(assignor), unset: "`CooperativeStickyAssignor`",
		doc: "For `group.protocol=classic`, in order of preference. `cooperative-sticky`, `sticky`, `range` and `roundrobin` work too.",
	},
	{
		name: "auto.offset.reset", vital: true, unset: "`earliest`",
		kind: oneOf("earliest", "latest", "none").or(map[string]string{
			"smallest": "earliest", "beginning": "earliest", "largest": "latest", "end": "latest", "error": "none",
		}),
		doc: "Where to start without a valid commit. librdkafka's words for the three work too.",
	},
	{
		name: "isolation.level", vital: true, unset: "`read_committed`", doc: "`read_uncommitted` is refused.",
		kind: oneOf("read_committed").refusing("read_uncommitted",
			errors.New("read_uncommitted would hand aborted records to handlers; remove it or use read_committed")),
	},
	{
		name: "key.deserializer", kind: deserializer, vital: true, unset: "`StringDeserializer`",
		doc: "Sets the format of listeners that name none. A class may have its package, and a format's name works too.",
	},
	{
		name: "value.deserializer", kind: kind{"as `key.deserializer`", deserializer.parse}, vital: true, unset: "`StringDeserializer`",
		doc: "The same for values.",
	},
	{name: "session.timeout.ms", kind: atLeast(100), unset: "45000", doc: "How long the group waits for a silent member."},
	{name: "heartbeat.interval.ms", kind: atLeast(1), unset: "3000, at most a third of the session timeout", doc: "Time between heartbeats."},
	{name: "max.poll.interval.ms", kind: atLeast(100), doc: "The default `timeout` of one call."},
	{name: "max.poll.records", kind: atLeast(1), doc: "Caps `batch.size` and a partition's started but uncommitted records."},
	{name: "fetch.min.bytes", kind: atLeast(0), unset: "1", doc: "A broker waits for this much data before it answers."},
	{name: "fetch.max.wait.ms", aliases: []string{"fetch.wait.max.ms"}, kind: atLeast(0), doc: "The longest such wait; at least 10 is used."},
	{name: "fetch.max.bytes", kind: atLeast(0), doc: "Bounds one fetch, within what `memory` allows."},
	{
		name: "max.partition.fetch.bytes", aliases: []string{"fetch.message.max.bytes"}, kind: atLeast(0),
		doc: "Bounds one partition's part of a fetch, within what `memory` allows.",
	},
	{name: "client.rack", kind: oneLine, doc: "Fetches from a replica in this rack where the cluster allows it."},
	{name: "check.crcs", kind: boolean, unset: "`true`", doc: "Verifies each batch's checksum."},
}

var producerProperties = []property{
	{
		name: "acks", aliases: []string{"request.required.acks"}, kind: oneOf("all", "1", "0").or(map[string]string{"-1": "all"}),
		unset: "`all`", doc: "Which replicas must have a record before it counts as sent.",
	},
	{name: "enable.idempotence", kind: boolean, unset: "`true` under `acks=all`", doc: "`true` implies `acks=all`."},
	{
		name: "compression.type", aliases: []string{"compression.codec"}, kind: oneOf("none", "gzip", "snappy", "lz4", "zstd"),
		unset: "`none`", doc: "The codec for batches that Hark writes.",
	},
	{name: "linger.ms", aliases: []string{"queue.buffering.max.ms"}, kind: between(0, 60_000), doc: "How long a batch waits for more records."},
	{name: "max.request.size", aliases: []string{"message.max.bytes"}, kind: atLeast(512), doc: "The largest batch, up to 1 GiB."},
	{name: "buffer.memory", kind: between(1, math.MaxInt64), doc: "Sends wait while this many bytes are unacknowledged."},
	{
		name: "delivery.timeout.ms", aliases: []string{"message.timeout.ms"}, kind: atLeast(0),
		doc: "Fails a send that is not acknowledged in this time. 0 means no limit.",
	},
	{name: "retries", aliases: []string{"message.send.max.retries"}, kind: atLeast(0), unset: "no limit", doc: "How often a batch is sent again."},
}

var inertProperties = []property{
	{name: "enable.auto.commit", kind: boolean, doc: "Only finished work is committed."},
	{name: "auto.commit.interval.ms", kind: atLeast(0), doc: "See `commit-interval`."},
	{name: "allow.auto.create.topics", kind: boolean, doc: "A listener waits for a missing topic."},
	{name: "key.serializer", kind: oneLine, doc: "The sender chooses the bytes."},
	{name: "value.serializer", kind: oneLine, doc: "The sender chooses the bytes."},
	{name: "specific.avro.reader", kind: boolean, doc: "The handler's type decides."},
	{name: "batch.size", kind: atLeast(0), doc: "A producer's batch grows until it is sent. This is not the listener key of the same name."},
	{name: "max.in.flight.requests.per.connection", kind: atLeast(1), doc: "Sends always keep their order."},
	{name: "client.dns.lookup", kind: oneLine, doc: "Every address of a host is tried."},
}
