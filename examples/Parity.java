import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import lexiclique.Lexiclique;

/**
 * Evolves linear programs for even parity, with selection and history on a service.
 *
 * <pre>
 * javac -d classes clients/java/Lexiclique.java examples/Parity.java
 * java -cp classes Parity 30
 * </pre>
 */
public final class Parity {
  static final int BITS = 5;
  static final int CASES = 1 << BITS;
  static final int SIZE = 200;
  static final int LENGTH = 30;
  static final int REGISTERS = BITS + 3;
  static final int OPERATIONS = 4;
  static final int INSTRUCTIONS = OPERATIONS * REGISTERS * REGISTERS * REGISTERS;

  /** Each instruction packs an operation, two registers to read and one to write. */
  static double error(int[] program, int input) {
    boolean[] registers = new boolean[REGISTERS];
    for (int bit = 0; bit < BITS; bit++) registers[bit] = (input >> bit & 1) == 1;
    for (int instruction : program) {
      int places = instruction / OPERATIONS;
      boolean left = registers[places % REGISTERS];
      boolean right = registers[places / REGISTERS % REGISTERS];
      boolean[] results = {left && right, left || right, !(left && right), !(left || right)};
      registers[places / REGISTERS / REGISTERS] = results[instruction % OPERATIONS];
    }
    boolean isEven = Integer.bitCount(input) % 2 == 0;
    return registers[REGISTERS - 1] == isEven ? 0 : 1;
  }

  static double[] errors(int[] program) {
    return IntStream.range(0, CASES).mapToDouble(input -> error(program, input)).toArray();
  }

  static int[] mutate(int[] parent, Random random) {
    int[] child = parent.clone();
    child[random.nextInt(LENGTH)] = random.nextInt(INSTRUCTIONS);
    return child;
  }

  public static void main(String[] arguments) {
    int generations = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 30;
    Lexiclique service = new Lexiclique();
    String run = "java/parity";
    service.open(run, Map.of("tags", Map.of("language", "Java"), "restart_at", 0));

    Random random = new Random(1);
    int[][] population = new int[SIZE][];
    Arrays.setAll(population, row -> random.ints(LENGTH, 0, INSTRUCTIONS).toArray());
    for (int generation = 0; generation < generations; generation++) {
      double[][] errors = Arrays.stream(population).map(Parity::errors).toArray(double[][]::new);
      double mean = Arrays.stream(errors).flatMapToDouble(Arrays::stream).sum() / SIZE;
      service.record(run, generation, errors, Map.of());
      service.log(run, generation, Map.of("mean_error", mean));
      System.out.println("generation " + generation + ": mean error " + mean);

      int[] parents = service.select(errors, Map.of("seed", random.nextLong()));
      int[][] old = population; // a lambda can only use a variable that is not reassigned
      population = Arrays.stream(parents).mapToObj(row -> mutate(old[row], random)).toArray(int[][]::new);
    }
  }
}
