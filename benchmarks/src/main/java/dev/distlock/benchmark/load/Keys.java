package dev.distlock.benchmark.load;

import java.util.random.RandomGenerator;

/** How a thread picks the key of its next call. */
enum Keys {
  FREE("free keys"),
  ONE("one key"),
  UNIFORM("16 keys picked evenly"),
  SKEWED("1,000 keys, a tenth of calls on the first and half on the first 30");

  static final int PER_THREAD = 128;
  static final int SKEWED_COUNT = 1_000;

  private final String description;

  Keys(String description) {
    this.description = description;
  }

  int next(int thread, RandomGenerator random) {
    return switch (this) {
      case FREE -> thread * PER_THREAD + random.nextInt(PER_THREAD);
      case ONE -> 0;
      case UNIFORM -> random.nextInt(16);
      // Log-uniform, which is close to Zipf's law with exponent 1.
      case SKEWED -> (int) Math.pow(SKEWED_COUNT, random.nextDouble()) - 1;
    };
  }

  @Override
  public String toString() {
    return description;
  }
}
