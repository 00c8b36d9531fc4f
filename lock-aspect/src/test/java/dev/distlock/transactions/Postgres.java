package dev.distlock.transactions;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.distlock.async.LockedApp;
import dev.distlock.testkit.Ports;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A throwaway PostgreSQL server on a free loopback port. */
public final class Postgres implements AutoCloseable {

  private static final boolean ROOT = "root".equals(System.getProperty("user.name"));

  private final int port = Ports.free();
  private final Path programs;
  private final Path directory;
  private final Path log;
  private final Process server;

  /** Returns the directory of the server's programs, if they are installed. */
  public static Optional<Path> findPrograms() {
    File[] versions = new File("/usr/lib/postgresql").listFiles();
    Stream<Path> debian =
        Stream.ofNullable(versions).flatMap(Stream::of).map(dir -> dir.toPath().resolve("bin"));
    return Stream.concat(askPgConfig().stream(), debian)
        .filter(bin -> Files.isExecutable(bin.resolve("initdb")))
        .findFirst();
  }

  private static Optional<Path> askPgConfig() {
    try (var output = new ProcessBuilder("pg_config", "--bindir").start().getInputStream()) {
      return Optional.of(Path.of(new String(output.readAllBytes(), UTF_8).strip()));
    } catch (IOException notInstalled) {
      return Optional.empty();
    }
  }

  public Postgres(Path programs) throws IOException, InterruptedException {
    this.programs = programs;
    directory = Files.createTempDirectory("distlock-postgres-");
    log = directory.resolve("log");
    if (ROOT) {
      var users = directory.getFileSystem().getUserPrincipalLookupService();
      Files.setOwner(directory, users.lookupPrincipalByName("nobody"));
    }
    if (run("initdb", "-D data -U test -A trust --no-sync --no-locale").waitFor() != 0) {
      throw new IllegalStateException(Files.readString(log));
    }
    server =
        run(
            "postgres",
            "-D data -F -h %s -p %d -c unix_socket_directories=".formatted(Ports.HOST, port));
    Runtime.getRuntime().addShutdownHook(new Thread(server::destroy));
    LockedApp.until(
        () -> !server.isAlive() || Files.readString(log).contains("ready to accept connections"));
    if (!server.isAlive()) {
      throw new IllegalStateException(Files.readString(log));
    }
  }

  public String url() {
    return "jdbc:postgresql://%s:%d/postgres?user=test".formatted(Ports.HOST, port);
  }

  private Process run(String program, String arguments) throws IOException {
    List<String> command = new ArrayList<>();
    if (ROOT) {
      // PostgreSQL refuses to run as root. Unlike su, setpriv keeps the pid.
      command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
    }
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments.split(" ")));
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().put("LC_ALL", "C");
    return builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  /** Close the pools first: the server waits for its clients. */
  @Override
  public void close() throws IOException {
    server.destroy();
    server.onExit().join();
    FileSystemUtils.deleteRecursively(directory);
  }
}
