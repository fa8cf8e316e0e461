import java.util.Properties;
import java.util.Timer;
import java.util.TimerTask;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.tools.consumer.ConsoleConsumer;

/** Runs Kafka's console consumer once for each properties file, in one JVM. Arguments: TOPIC FILE... */
public class Consumers {
    public static void main(String[] args) throws Exception {
        // A consumer that cannot connect tries for ever, whatever --timeout-ms says.
        new Timer(true).schedule(new TimerTask() {
            public void run() {
                Runtime.getRuntime().halt(1);
            }
        }, 180_000);
        for (int run = 1; run < args.length; run++) {
            Properties file = Utils.loadProps(args[run]);
            System.out.print(args[run] + " ");
            ConsoleConsumer.main(new String[] {
                "--bootstrap-server", file.getProperty("bootstrap.servers").trim(), "--command-config", args[run],
                "--topic", args[0], "--partition", "0", "--offset", "earliest",
                "--max-messages", "1",
                "--command-property", "fetch.max.wait.ms=10", // Closing waits for the fetch in flight.
            });
        }
    }
}
