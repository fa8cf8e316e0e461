import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes the batches that JavaProduce, in java.go, puts on standard input. */
public class Produce {
  private static final DataInputStream in = new DataInputStream(new BufferedInputStream(System.in));

  public static void main(String[] args) throws Exception {
    for (int batches = in.readInt(); batches > 0; batches--) {
      Map<String, Object> properties =
          Map.of(
              "bootstrap.servers", args[0],
              "compression.type", text(),
              "linger.ms", 1000,
              "max.request.size", 32 << 20);
      var raw = new ByteArraySerializer();
      try (var producer = new KafkaProducer<>(properties, raw, raw)) {
        var sends = new ArrayList<Future<?>>();
        for (int records = in.readInt(); records > 0; records--) {
          sends.add(producer.send(record()));
        }
        producer.flush();
        for (var send : sends) {
          send.get();
        }
      }
    }
  }

  private static ProducerRecord<byte[], byte[]> record() throws IOException {
    String topic = text();
    int partition = in.readInt();
    long timestamp = in.readLong();
    var record =
        new ProducerRecord<>(
            topic, partition < 0 ? null : partition, timestamp < 0 ? null : timestamp, bytes(), bytes());
    for (int headers = in.readInt(); headers > 0; headers--) {
      record.headers().add(text(), bytes());
    }
    return record;
  }

  private static String text() throws IOException {
    return new String(bytes(), StandardCharsets.UTF_8);
  }

  private static byte[] bytes() throws IOException {
    int length = in.readInt();
    return length < 0 ? null : in.readNBytes(length);
  }
}
