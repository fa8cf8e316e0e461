import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.TimePeriod;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes one value with each of Avro's encoders. Arguments: brokers, topic, schema id, schema. */
public class WriteAvro {
  public static void main(String[] args) throws Exception {
    Schema schema = new Schema.Parser().parse(args[3]);
    var model = new GenericData();
    List.of(
        new Conversions.DecimalConversion(), new Conversions.BigDecimalConversion(),
        new Conversions.UUIDConversion(), new Conversions.DurationConversion(),
        new TimeConversions.DateConversion(), new TimeConversions.TimeMillisConversion(),
        new TimeConversions.TimeMicrosConversion(), new TimeConversions.TimestampMillisConversion(),
        new TimeConversions.TimestampMicrosConversion(), new TimeConversions.TimestampNanosConversion(),
        new TimeConversions.LocalTimestampMillisConversion(), new TimeConversions.LocalTimestampMicrosConversion(),
        new TimeConversions.LocalTimestampNanosConversion()
    ).forEach(model::addLogicalTypeConversion);

    var bytes = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", args[0]), bytes, bytes)) {
      for (boolean inBlocks : new boolean[] {false, true}) {
        var out = new ByteArrayOutputStream();
        out.write(0);
        new DataOutputStream(out).writeInt(Integer.parseInt(args[2]));
        var factory = EncoderFactory.get();
        var encoder = inBlocks ? factory.blockingBinaryEncoder(out, null) : factory.binaryEncoder(out, null);
        new GenericDatumWriter<>(schema, model).write(everything(schema), encoder);
        encoder.flush();
        producer.send(new ProducerRecord<>(args[1], out.toByteArray())).get();
      }
    }
  }

  static Object everything(Schema schema) {
    Schema place = schema.getField("place").schema();
    Schema deleted = schema.getField("events").schema().getElementType().getTypes().get(3);
    var uuid = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");
    var local = LocalDateTime.parse("2024-02-29T23:59:58.123456789");
    var instant = Instant.parse("2024-02-29T23:59:58.123456789Z");
    return new GenericRecordBuilder(schema)
        .set("nothing", null).set("flag", true).set("small", Integer.MIN_VALUE).set("large", 9007199254740993L)
        .set("single", 0.1f).set("reals", List.of(1.5, Double.NEGATIVE_INFINITY, 1e300))
        .set("text", "bl\u00e5b\u00e6r \"\ud83d\ude00\"\n").set("blob", ByteBuffer.wrap(new byte[] {-1, 0}))
        .set("pair", new GenericData.Fixed(schema.getField("pair").schema(), new byte[] {1, 2}))
        .set("size", new GenericData.EnumSymbol(schema.getField("size").schema(), "EXTRA_LARGE"))
        .set("counts", Map.of("seven", 7L))
        .set("place", new GenericRecordBuilder(place).set("name", "Oslo")
            .set("within", new GenericRecordBuilder(place).set("name", "Norway").set("within", null).build()).build())
        .set("events", Arrays.asList(null, "note", new GenericRecordBuilder(deleted).set("id", 7).build()))
        .set("price", new BigDecimal("-1.23")).set("wealth", new BigDecimal("-12345678901234567890123456789012.345678"))
        .set("anyScale", new BigDecimal("1.20")).set("textUuid", uuid).set("fixedUuid", uuid)
        .set("term", TimePeriod.of(1, 2, 3500)).set("day", LocalDate.parse("1969-07-20"))
        .set("timeMillis", LocalTime.parse("23:59:58.123")).set("timeMicros", LocalTime.parse("23:59:58.123456"))
        .set("atMillis", Instant.parse("1969-07-20T20:17:40.001Z")).set("atMicros", instant).set("atNanos", instant)
        .set("localMillis", local).set("localMicros", local).set("localNanos", local)
        .build();
  }
}
