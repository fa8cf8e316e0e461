import java.io.File;
import org.apache.avro.compiler.specific.SpecificCompiler;

/** Generates Java classes from a folder of schemas into another. */
public class AvroClasses {
  public static void main(String[] args) throws Exception {
    SpecificCompiler.compileSchema(new File(args[0]).listFiles(), new File(args[1]));
  }
}
