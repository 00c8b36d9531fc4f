package dev.distlock.chaos;

import dev.distlock.LockOptions;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * A lock key, and how the workers use it. The first few are held for long and always wanted, so
 * that every fault strikes a holder with rivals waiting. The rest are held briefly, for volume.
 */
record Resource(int number) {

  static final int COUNT = 1_000;
  static final List<Resource> SLOW = IntStream.range(0, 8).mapToObj(Resource::new).toList();
  static final List<Resource> QUICK = IntStream.range(8, COUNT).mapToObj(Resource::new).toList();

  String name() {
    return "resource-" + number;
  }

  /** One key in four is a read/write lock or a semaphore, with a writer now and then. */
  LockOptions options(RandomGenerator random) {
    LockOptions exclusive = LockOptions.defaults();
    if (number % 4 != 0 || random.nextInt(5) == 0) {
      return exclusive;
    }
    return number % 8 == 0 ? exclusive.shared(2) : exclusive.shared();
  }
}
