import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigRenderOptions;
import com.typesafe.config.ConfigValueFactory;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Reads a file name from each input line, and prints what Lightbend's library makes of the file. */
public class Reference {
    public static void main(String[] args) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
        for (String file; (file = in.readLine()) != null; ) {
            out.println(ConfigValueFactory.fromMap(read(file)).render(ConfigRenderOptions.concise()));
        }
        out.flush();
    }

    private static Map<String, Object> read(String file) {
        try {
            Config config = ConfigFactory.parseFile(new File(file)).resolve();
            if (config.hasPath("as-duration")) {
                return Map.of("units", Long.toString(config.getDuration("as-duration").toNanos()));
            }
            if (config.hasPath("as-size")) {
                return Map.of("units", Long.toString(config.getBytes("as-size")));
            }
            return Map.of("value", config.root().unwrapped());
        } catch (ConfigException.BugOrBroken e) {
            return Map.of("crash", e.toString());
        } catch (ConfigException e) {
            return Map.of("error", e.toString());
        }
    }
}
