import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.function.ToLongFunction;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import shapes.Deep;
import shapes.Order;
import shapes.Strings;
import shapes.Unions;
import shapes.Wide;

/**
 * Kafka's Java client with Avro's generated classes. It does less than Confluent's deserializer:
 * it is told the schema, reuses its decoder, and reads the fetched bytes in place.
 */
public class AvroRecords {
  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "order" -> run(Order.class, o -> o.getId() + o.getLines().size() + o.getAttributes().size());
      case "wide" -> run(Wide.class, w -> w.getId() + w.getInt47());
      case "deep" -> run(Deep.class,
          d -> d.getId() + d.getRegion().getInner().getInner().getInner().get(0).getInner().getCode());
      case "strings" -> run(Strings.class, s -> s.getId() + s.getTags().size());
      case "unions" -> run(Unions.class, u -> u.getId() + (u.getMaybe19() == null ? 0 : u.getMaybe19()));
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  static <T> void run(Class<T> type, ToLongFunction<T> weigh) throws Exception {
    var values = new Framed<>(new SpecificDatumReader<>(type));
    Meter.run(pass -> Meter.loop(pass, values, r -> (int) weigh.applyAsLong(r.value())));
  }

  static final class Framed<T> implements Deserializer<T> {
    private static final int FRAME = 5;
    private final SpecificDatumReader<T> reader;
    private BinaryDecoder decoder;

    Framed(SpecificDatumReader<T> reader) {
      this.reader = reader;
    }

    @Override
    public T deserialize(String topic, byte[] data) {
      return deserialize(topic, null, ByteBuffer.wrap(data));
    }

    @Override
    public T deserialize(String topic, Headers headers, ByteBuffer data) {
      int start = data.arrayOffset() + data.position() + FRAME;
      decoder = DecoderFactory.get().binaryDecoder(data.array(), start, data.remaining() - FRAME, decoder);
      try {
        return reader.read(null, decoder);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
