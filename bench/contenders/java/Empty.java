import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/** Kafka's Java client with an empty handler. A ByteBuffer spares it a copy of each value. */
public class Empty {
  public static void main(String[] args) throws Exception {
    Meter.run(pass -> Meter.loop(pass, new ByteBufferDeserializer(), r -> Meter.weigh(r.key(), r.value())));
  }
}
