import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * The usual Java service: the default assignors, and commits after processing. It writes
 * the same history as handler.ts. Arguments: NAME BROKERS GROUP PROTOCOL TOPIC...
 */
public class Peer {
  private static volatile boolean stopping;

  public static void main(String[] args) {
    Thread main = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      stopping = true;
      try {
        main.join();
        Runtime.getRuntime().halt(0);
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }));
    Map<String, Object> properties = Map.of(
        "bootstrap.servers", args[1], "group.id", args[2], "group.protocol", args[3],
        "auto.offset.reset", "earliest", "isolation.level", "read_committed", "enable.auto.commit", false);
    try (var consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.subscribe(List.of(args).subList(4, args.length));
      while (!stopping) {
        for (var r : consumer.poll(Duration.ofMillis(100))) {
          long id = idOf(r.value());
          long now = System.currentTimeMillis();
          // One write for each line, as other processes append to the same file.
          System.out.print("finished " + args[0] + " " + r.topic() + " " + r.partition() + " " + r.offset()
              + " " + id + " " + now + " " + now + "\n");
        }
        try {
          consumer.commitSync();
        } catch (RebalanceInProgressException | CommitFailedException e) {
          // The next owner repeats these records.
        }
      }
    }
  }

  /** Reads the Avro long after the registry's five bytes. */
  private static long idOf(byte[] value) {
    long zigzag = 0;
    for (int i = value.length - 1; i >= 5; i--) {
      zigzag = zigzag << 7 | value[i] & 0x7f;
    }
    return zigzag >>> 1 ^ -(zigzag & 1);
  }
}
