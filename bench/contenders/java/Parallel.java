import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelConsumerOptions.CommitMode;
import io.confluent.parallelconsumer.ParallelConsumerOptions.ProcessingOrder;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/** Confluent's parallel-consumer, ordered by key, with a 10 ms handler. The argument is its concurrency. */
public class Parallel {
  public static void main(String[] args) throws Exception {
    Meter.run(pass -> consume(pass, Integer.parseInt(args[0])));
  }

  private static void consume(Meter.Pass pass, int concurrency) throws InterruptedException {
    var properties = pass.properties();
    properties.put("enable.auto.commit", false);
    properties.put("max.poll.records", 10_000);
    var options =
        ParallelConsumerOptions.<byte[], ByteBuffer>builder()
            .consumer(new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteBufferDeserializer()))
            .ordering(ProcessingOrder.KEY)
            .maxConcurrency(concurrency)
            .commitMode(CommitMode.PERIODIC_CONSUMER_ASYNCHRONOUS)
            // Left to itself, it takes many seconds to grow its buffer to a useful size.
            .messageBufferSize(10 * concurrency)
            .build();
    var processor = ParallelStreamProcessor.createEosStreamProcessor(options);
    var left = new CountDownLatch(pass.records());
    var checksum = new AtomicInteger();
    processor.subscribe(List.of(pass.topic()));
    processor.poll(
        context -> {
          try {
            Thread.sleep(10);
          } catch (InterruptedException e) {
            throw new IllegalStateException(e);
          }
          checksum.addAndGet(Meter.weigh(context.key(), context.value()));
          left.countDown();
        });
    left.await();
    if (pass.finish(pass.records(), checksum.get())) {
      processor.close();
    }
  }
}
