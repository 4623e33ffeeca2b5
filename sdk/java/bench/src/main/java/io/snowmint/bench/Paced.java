package io.snowmint.bench;

import java.util.Arrays;
import java.util.List;

/** The median call at the rates that most applications run. JMH cannot pace calls. */
public final class Paced {
  private static final List<String> CONTENDERS =
      List.of("AtomicLong", "standard", "cosid-standard", "hutool");
  /** Calls a second, and seconds. The first two rows warm the compiler up. */
  private static final int[][] RUNS = {
      {100_000, 2}, {20_000, 3}, {100_000, 2}, {10_000, 3}, {1000, 5}, {100, 5}, {1, 31}};
  private static final long SECOND = 1_000_000_000;

  private Paced() {}

  /** Prints a row of nanoseconds for each rate. */
  public static void main(String[] arguments) throws Exception {
    NextId[] generators = new NextId[CONTENDERS.size()];
    for (int index = 0; index < generators.length; index++) {
      generators[index] = new NextId();
      generators[index].contender = CONTENDERS.get(index);
      generators[index].open();
    }
    System.out.println("calls a second " + CONTENDERS);
    for (int[] run : RUNS) {
      System.out.println(run[0] + " " + Arrays.toString(takeTurns(generators, run[0], run[1])));
    }
    for (NextId generator : generators) {
      generator.close();
    }
  }

  /** The generators' calls are spread evenly over every interval. */
  private static long[] takeTurns(NextId[] generators, int perSecond, int seconds) {
    int count = generators.length;
    long[][] times = new long[count][perSecond * seconds];
    long began = System.nanoTime();
    for (int turn = 0; turn < count * perSecond * seconds; turn++) {
      long due = began + turn * SECOND / perSecond / count;
      times[turn % count][turn / count] = timeCall(generators[turn % count], due);
    }
    return Arrays.stream(times)
        .mapToLong(each -> Arrays.stream(each).sorted().toArray()[each.length / 2]).toArray();
  }

  private static long timeCall(NextId generator, long due) {
    long called;
    do {
      called = System.nanoTime();
    } while (called < due);
    generator.next();
    return System.nanoTime() - called;
  }
}
