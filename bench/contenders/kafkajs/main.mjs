// kafkajs's eachMessage, which by default reads only committed records and commits
// after each batch has been handled.
import { SchemaRegistry } from "@kafkajs/confluent-schema-registry";
import { Kafka, logLevel } from "kafkajs";
import { weigh } from "../script/weigh.mjs";

const { BENCH_BROKERS, BENCH_GROUP, BENCH_TOPIC, BENCH_RECORDS, BENCH_REGISTRY, BENCH_FORMAT } = process.env;
const records = Number(BENCH_RECORDS);
const registry = new SchemaRegistry({ host: BENCH_REGISTRY });
const consumer = new Kafka({ brokers: BENCH_BROKERS.split(","), logLevel: logLevel.NOTHING }).consumer({ groupId: BENCH_GROUP });

let count = 0;
let sum = 0;

function handle(order) {
  sum += weigh(order);
  if (++count === records) console.log(`saw ${count} ${sum}`);
}

await consumer.connect();
await consumer.subscribe({ topic: BENCH_TOPIC, fromBeginning: true });
await consumer.run({
  eachMessage:
    BENCH_FORMAT === "avro"
      ? async ({ message }) => handle(await registry.decode(message.value))
      : async ({ message }) => handle(JSON.parse(message.value.toString())),
});
