package dev.distlock.demo.launcher;

import dev.distlock.internal.Text;
import dev.distlock.testkit.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.springframework.util.FileSystemUtils;

/** The sellers. */
final class Fleet {

  private final List<Seller> sellers;

  Fleet(int size, Map<String, String> backEnds, Cleanup cleanup) {
    Map<String, String> settings = new HashMap<>(backEnds);
    settings.put("server.address", Ports.HOST);
    settings.put("server.port", "0");
    settings.put("spring.datasource.hikari.maximum-pool-size", "5");
    settings.put("spring.main.banner-mode", "off");
    settings.put("logging.level.root", "warn");
    // A report that is skipped during a recovery would fill the terminal with its stack.
    settings.put("logging.exception-conversion-word", "%ex{1}");

    // A killed JVM cannot delete its own temporary files.
    Path scratch = temporaryDirectory();
    cleanup.add(() -> FileSystemUtils.deleteRecursively(scratch.toFile()));
    sellers =
        IntStream.rangeClosed(1, size)
            .mapToObj(number -> new Seller("seller-" + number, settings, scratch))
            .toList();
    cleanup.add(() -> sellers.forEach(Seller::kill));
  }

  private static Path temporaryDirectory() {
    try {
      return Files.createTempDirectory("distlock-demo-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns once every seller is up. */
  void start() {
    try {
      sellers.stream().map(Seller::start).toList().forEach(CompletableFuture::join);
    } catch (CompletionException e) {
      throw new DemoException("A seller did not start", e, "Check demo.redis and demo.database.");
    }
  }

  List<Seller> sellers() {
    return sellers;
  }

  List<Seller> up() {
    return sellers.stream().filter(Seller::isUp).toList();
  }

  /** Returns the names of the sellers whose dead JVMs are among these processes. */
  List<String> killedAmong(List<Long> pids) {
    return sellers.stream().filter(seller -> seller.diedAsOneOf(pids)).map(Seller::name).toList();
  }

  Seller named(String name) {
    return sellers.stream()
        .filter(seller -> seller.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new DemoException("There is no seller " + Text.quote(name)));
  }
}
