package dev.distlock.testkit;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds redis-server: the system property, then PATH, then the embedded-redis jar. */
final class RedisBinary {
  static final String PROPERTY = "distlock.redis-server";
  static final boolean ARM = System.getProperty("os.arch").matches("aarch64|arm64");

  private static @Nullable Path extracted;

  private RedisBinary() {}

  static Path locate() {
    String choice = System.getProperty(PROPERTY, "").strip();
    if (choice.isEmpty()) {
      return onPath().orElseGet(RedisBinary::embedded);
    }
    if (choice.equalsIgnoreCase("embedded")) {
      return embedded();
    }
    Path path = Path.of(choice).toAbsolutePath();
    if (!isProgram(path)) {
      throw new IllegalStateException(
          PROPERTY + " names " + path + ", which is not a program. Give a path or 'embedded'.");
    }
    return path;
  }

  private static Optional<Path> onPath() {
    String path = Objects.requireNonNullElse(System.getenv("PATH"), "");
    return Arrays.stream(path.split(File.pathSeparator))
        .map(directory -> new File(directory, "redis-server"))
        .filter(File::isFile)
        .map(file -> file.toPath().toAbsolutePath())
        .filter(RedisBinary::isProgram)
        .findFirst();
  }

  private static boolean isProgram(Path path) {
    return Files.isRegularFile(path) && Files.isExecutable(path);
  }

  private static synchronized Path embedded() {
    if (extracted == null) {
      extracted = Unchecked.get(() -> extract(resourceName()));
    }
    return extracted;
  }

  private static String resourceName() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    if (os.startsWith("windows")) {
      return "redis-server-5.0.14.1-windows-amd64.exe";
    }
    if (os.startsWith("mac")) {
      return "redis-server-6.2.6-v5-darwin-" + (ARM ? "arm64" : "amd64");
    }
    return ARM ? "redis-server-6.2.7-linux-arm64" : "redis-server-6.2.6-v5-linux-amd64";
  }

  private static Path extract(String name) throws IOException {
    try (InputStream binary = RedisBinary.class.getResourceAsStream("/" + name)) {
      if (binary == null) {
        throw new IllegalStateException(
            "No redis-server on PATH and no embedded-redis jar on the class path. Install Redis,"
                + " or set -D"
                + PROPERTY);
      }
      Path file = Files.createTempFile("distlock-", "-" + name);
      file.toFile().deleteOnExit();
      Files.copy(binary, file, StandardCopyOption.REPLACE_EXISTING);
      file.toFile().setExecutable(true);
      return file;
    }
  }
}
