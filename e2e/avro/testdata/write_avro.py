"""Writes one value with its schema's id in the prefix, and then with its GUID in a header.

Arguments: brokers, topic, registry URL, folder of schemas.
"""

import struct
import sys
from datetime import date, datetime, time, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

from confluent_kafka import Producer
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

brokers, topic, url, folder = sys.argv[1:]
uuid = UUID("123e4567-e89b-12d3-a456-426614174000")
local = datetime(2024, 2, 29, 23, 59, 58, 123456)
nanos = 1709251198_123456789

everything = {
    "nothing": None, "flag": True, "small": -(2**31), "large": 9007199254740993,
    "single": 0.1, "reals": [1.5, float("-inf"), 1e300],
    "text": 'blåbær "😀"\n', "blob": b"\xff\x00", "pair": b"\x01\x02", "size": "EXTRA_LARGE",
    "counts": {"seven": 7}, "place": {"name": "Oslo", "within": {"name": "Norway", "within": None}},
    "events": [None, "note", ("test.Deleted", {"id": 7})],
    "price": Decimal("-1.23"), "wealth": Decimal("-12345678901234567890123456789012.345678"),
    "textUuid": uuid, "day": date(1969, 7, 20),
    "timeMillis": time(23, 59, 58, 123000), "timeMicros": local.time(),
    "atMillis": datetime(1969, 7, 20, 20, 17, 40, 1000, timezone.utc), "atMicros": local.replace(tzinfo=timezone.utc),
    "localMillis": local, "localMicros": local,
    # fastavro has no conversion for these, so they are given as they are stored.
    "anyScale": b"\x02\x78\x04", "fixedUuid": uuid.bytes, "term": struct.pack("<III", 1, 2, 3500),
    "atNanos": nanos, "localNanos": nanos,
}

registry = SchemaRegistryClient({"url": url})
registry.register_schema("place", Schema(Path(folder, "place.avsc").read_text(), "AVRO"))
schema = Schema(Path(folder, "everything.avsc").read_text(), "AVRO", [SchemaReference("geo.Place", "place", 1)])
producer = Producer({"bootstrap.servers": brokers})
by_topic = {"subject.name.strategy.type": "TOPIC"}
in_header = {"schema.id.serializer": header_schema_id_serializer, "auto.register.schemas": False, "use.latest.version": True}
for conf in by_topic, by_topic | in_header:
    context = SerializationContext(topic, MessageField.VALUE, [])
    value = AvroSerializer(registry, schema, conf=conf)(everything, context)
    producer.produce(topic, value, headers=context.headers)

context = SerializationContext(topic, MessageField.KEY)
key = AvroSerializer(registry, '"bytes"', conf=by_topic)(b"\x02\x01", context)
producer.produce(topic, None, key)
sys.exit(producer.flush(120))
