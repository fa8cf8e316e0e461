/** Prints the partition of each key, given the number of partitions first. */
public class Partition {
    public static void main(String[] args) {
        for (int i = 1; i < args.length; i++) {
            System.out.println(org.apache.kafka.common.utils.Utils.abs(args[i].hashCode()) % Integer.parseInt(args[0]));
        }
    }
}
