import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;

/** A Java contender's side of the benchmark: it runs the warm-up and prints the marks. */
final class Meter {
  /** The JIT compiler has settled after this much CPU time. */
  private static final Duration WARM_UP = Duration.ofSeconds(Long.getLong("warm.seconds", 6));

  /** One reading of a topic from its start, by a new client in a new group. */
  record Pass(String topic, String group, int records, boolean measured) {
    /** Polls and fetches keep their default sizes: larger ones cost more CPU a record. */
    Map<String, Object> properties() {
      var properties = new HashMap<String, Object>();
      properties.put("bootstrap.servers", System.getenv("BENCH_BROKERS"));
      properties.put("group.id", group);
      properties.put("auto.offset.reset", "earliest");
      properties.put("isolation.level", "read_committed");
      properties.put("receive.buffer.bytes", -1);
      properties.put("enable.metrics.push", false);
      return properties;
    }

    /** Reports the pass, and returns whether its client should now be closed. */
    boolean finish(int seen, int checksum) {
      if (measured) {
        System.out.println("saw " + seen + " " + Integer.toUnsignedString(checksum));
      }
      return !measured;
    }
  }

  interface Contender {
    void consume(Pass pass) throws Exception;
  }

  static void run(Contender contender) throws Exception {
    String group = System.getenv("BENCH_GROUP");
    int warm = Integer.parseInt(System.getenv("BENCH_WARM_RECORDS"));
    for (int i = 0; warm > 0 && cpuTime().compareTo(WARM_UP) < 0; i++) {
      contender.consume(new Pass(System.getenv("BENCH_WARM_TOPIC"), group + "-" + i, warm, false));
    }
    System.out.println("start 0");
    int records = Integer.parseInt(System.getenv("BENCH_RECORDS"));
    contender.consume(new Pass(System.getenv("BENCH_TOPIC"), group, records, true));
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  /** The usual poll loop. Autocommit runs inside poll, so it commits after processing. */
  static <V> void loop(Pass pass, Deserializer<V> values, ToIntFunction<ConsumerRecord<byte[], V>> weigh) {
    var properties = pass.properties();
    properties.put("auto.commit.interval.ms", 100);
    var consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), values);
    consumer.subscribe(List.of(pass.topic()));
    int seen = 0;
    int checksum = 0;
    while (seen < pass.records()) {
      for (var record : consumer.poll(Duration.ofSeconds(1))) {
        seen++;
        checksum += weigh.applyAsInt(record);
      }
    }
    if (pass.finish(seen, checksum)) {
      consumer.close();
      return;
    }
    while (true) {
      consumer.poll(Duration.ofSeconds(1));
    }
  }

  /** The weight of a record that is not parsed. */
  static int weigh(byte[] key, ByteBuffer value) {
    return Integer.reverseBytes(value.getInt(value.position())) + key.length + value.remaining();
  }
}
