package dev.distlock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Launches redis-server in a directory of its own. */
final class RedisProcess {
  static final String CONFIG_FILE = "redis.conf";

  /** Another program took the port between its choice and the launch. */
  static final class PortTakenException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    PortTakenException(String log) {
      super(log);
    }
  }

  private RedisProcess() {}

  /** Readiness is read from the log, because an answer on the port could be a stranger's. */
  static OwnedProcess launch(Path directory, int port, List<String> extraArgs) {
    // Replication leaves a snapshot behind even when persistence is off.
    Unchecked.run(() -> Files.deleteIfExists(directory.resolve("dump.rdb")));
    Path log = directory.resolve("redis.log");
    ProcessBuilder builder =
        new ProcessBuilder(command(directory, port, extraArgs))
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().putAll(SteppableClocks.environment(directory));
    OwnedProcess server = new OwnedProcess(builder);
    try {
      Poll.until("redis-server is ready on port " + port, () -> isReady(server, log));
      return server;
    } catch (RuntimeException e) {
      server.kill();
      throw e;
    }
  }

  static void delete(Path directory) {
    if (Files.exists(directory)) {
      Unchecked.run(
          () -> {
            try (Stream<Path> files = Files.walk(directory)) {
              files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
            }
          });
    }
  }

  private static List<String> command(Path directory, int port, List<String> extraArgs) {
    List<String> command = new ArrayList<>();
    command.add(RedisBinary.locate().toString());
    command.add(directory.resolve(CONFIG_FILE).toString());
    command.addAll(List.of("--bind", Ports.HOST, "--port", Integer.toString(port)));
    command.addAll(List.of("--save", "", "--repl-diskless-sync-delay", "0"));
    if (RedisBinary.ARM) {
      // The kernel bug that stops Redis from starting harms only snapshots.
      command.addAll(List.of("--ignore-warnings", "ARM64-COW-BUG"));
    }
    command.addAll(extraArgs);
    return command;
  }

  private static boolean isReady(OwnedProcess server, Path logFile) {
    boolean alive = server.process().isAlive();
    String log = new String(Unchecked.get(() -> Files.readAllBytes(logFile)), UTF_8);
    if (alive) {
      return log.contains("Ready to accept connections") || log.contains("Sentinel ID is");
    }
    if (log.contains("Address already in use")) {
      throw new PortTakenException(log);
    }
    throw new IllegalStateException("redis-server did not start:\n" + log);
  }
}
