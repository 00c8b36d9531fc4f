package dev.distlock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Gives Redis servers a wall clock that a test can step. Needs Linux and a C compiler, since
 * libfaketime cannot run beside Redis's allocator.
 */
public final class SteppableClocks {
  private static final String OFFSET_FILE = "clock-offset";
  private static final ThreadLocal<Boolean> WANTED = ThreadLocal.withInitial(() -> false);
  private static final String SOURCE =
      """
      #include <fcntl.h>
      #include <sys/mman.h>
      #include <sys/time.h>
      #include <time.h>

      static volatile long long *seconds;

      int gettimeofday(struct timeval *now, void *zone) {
        struct timespec real;
        if (!seconds) seconds = mmap(0, 8, PROT_READ, MAP_SHARED, open("clock-offset", O_RDONLY), 0);
        clock_gettime(CLOCK_REALTIME, &real);
        now->tv_sec = real.tv_sec + *seconds;
        now->tv_usec = real.tv_nsec / 1000;
        return 0;
      }

      time_t time(time_t *copy) {
        struct timeval now;
        gettimeofday(&now, 0);
        return copy ? *copy = now.tv_sec : now.tv_sec;
      }
      """;

  private SteppableClocks() {}

  /** Runs code whose servers can later use {@link RedisServer#stepClock}. */
  public static <T> T forServersOf(Supplier<T> start) {
    WANTED.set(true);
    try {
      return start.get();
    } finally {
      WANTED.remove();
    }
  }

  /** Returns the environment of a server that runs in the directory. */
  static Map<String, String> environment(Path directory) {
    Path library = directory.resolve("clock.so");
    if (WANTED.get() && !Files.exists(library)) {
      Unchecked.run(() -> install(directory, library));
    }
    return Files.exists(library) ? Map.of("LD_PRELOAD", library.toString()) : Map.of();
  }

  private static void install(Path directory, Path library)
      throws IOException, InterruptedException {
    Files.write(directory.resolve(OFFSET_FILE), new byte[Long.BYTES]);
    Path source = Files.writeString(directory.resolve("clock.c"), SOURCE);
    Process compiler =
        new ProcessBuilder("cc", "-shared", "-fPIC", "-o", library.toString(), source.toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(compiler.getInputStream().readAllBytes(), UTF_8);
    if (compiler.waitFor() != 0) {
      throw new IllegalStateException("cc failed:\n" + output);
    }
  }

  static void step(Path directory, Duration step) throws IOException {
    try (FileChannel file =
        FileChannel.open(
            directory.resolve(OFFSET_FILE), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      ByteBuffer offset =
          file.map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES).order(ByteOrder.nativeOrder());
      offset.putLong(0, offset.getLong(0) + step.toSeconds());
    }
  }
}
