package dev.distlock.testkit;

import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A real twemproxy, which shards keys over servers that the caller owns. */
public final class Twemproxy implements RedisDeployment {
  private final Path directory = Unchecked.get(() -> Files.createTempDirectory("distlock-proxy-"));
  private final int port = Ports.free();
  private final OwnedProcess process;

  public static boolean isInstalled() {
    return program().isPresent();
  }

  /** Debian puts it in a directory that is only on root's PATH. */
  private static Optional<Path> program() {
    return Stream.concat(
            Stream.of(System.getenv("PATH").split(File.pathSeparator, -1)), Stream.of("/usr/sbin"))
        .map(directory -> Path.of(directory, "nutcracker"))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /**
   * Starts the proxy and waits until it listens.
   *
   * @param settings lines for the pool, as in {@code "hash_tag: '{}'"}
   */
  public Twemproxy(List<RedisServer> shards, String... settings) {
    StringBuilder pool = new StringBuilder("pool:\n  redis: true\n");
    pool.append("  listen: %s\n".formatted(address()));
    Stream.of(settings).forEach(line -> pool.append("  ").append(line).append('\n'));
    pool.append("  servers:\n");
    // Keys are placed by a server's name, and so do not depend on its port.
    for (int i = 0; i < shards.size(); i++) {
      pool.append("    - %s:1 shard%d\n".formatted(shards.get(i).address(), i));
    }
    Path config = Unchecked.get(() -> Files.writeString(directory.resolve("pool.yml"), pool));
    Path log = directory.resolve("log");
    process =
        new OwnedProcess(
            new ProcessBuilder(
                    program().orElseThrow().toString(),
                    "--conf-file=" + config,
                    "--output=" + log,
                    "--stats-addr=" + Ports.HOST,
                    "--stats-port=" + Ports.free())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile())));
    Poll.until("twemproxy listens on port " + port, () -> isListening(log));
  }

  private boolean isListening(Path log) {
    if (!process.process().isAlive()) {
      throw new IllegalStateException(
          "twemproxy did not start:\n" + Unchecked.get(() -> Files.readString(log)));
    }
    try (Socket socket = new Socket()) {
      socket.connect(Ports.address(port));
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }

  /** {@code host:port}. */
  public String address() {
    return Ports.HOST + ":" + port;
  }

  @Override
  public Map<String, String> springProperties() {
    return Map.of("spring.data.redis.url", "redis://" + address());
  }

  @Override
  public void close() {
    process.kill();
    RedisProcess.delete(directory);
  }
}
