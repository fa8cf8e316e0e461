"""Writes a topic of registry-framed Avro as JSON lines."""

import functools
import io
import os
import sys
import urllib.request

import confluent_kafka
import fastavro
import orjson


@functools.cache
def schema_of(prefix: bytes) -> dict:
    url = f"{os.environ['BENCH_REGISTRY']}/schemas/ids/{int.from_bytes(prefix, 'big')}"
    with urllib.request.urlopen(url) as reply:
        return fastavro.parse_schema(orjson.loads(orjson.loads(reply.read())["schema"]))


def line_of(value: bytes) -> bytes:
    stream = io.BytesIO(value)
    record = fastavro.schemaless_reader(stream, schema_of(stream.read(5)))
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def main() -> None:
    consumer = confluent_kafka.Consumer({
        "bootstrap.servers": os.environ["BENCH_BROKERS"],
        "group.id": os.environ["BENCH_GROUP"],
        "auto.offset.reset": "earliest",
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "fetch.queue.backoff.ms": 10,
        "fetch.message.max.bytes": 4 << 20,
    })
    consumer.subscribe([os.environ["BENCH_TOPIC"]])
    while True:
        if messages := consumer.consume(5000, timeout=0.02):
            sys.stdout.buffer.write(b"".join([line_of(m.value()) for m in messages]))
            sys.stdout.buffer.flush()
            consumer.commit(asynchronous=True)


main()
