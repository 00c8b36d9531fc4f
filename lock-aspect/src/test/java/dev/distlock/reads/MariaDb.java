package dev.distlock.reads;

import dev.distlock.support.Background;
import dev.distlock.testkit.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.util.FileSystemUtils;

/** A throwaway MariaDB server on a free loopback port. */
public final class MariaDb implements AutoCloseable {

  private static final Path PROGRAM = Path.of("/usr/sbin/mariadbd");

  private final int port = Ports.free();
  private final Path directory = Files.createTempDirectory("distlock-mariadb-");
  private final Path log = directory.resolve("log");
  private final Process server;

  public static boolean isInstalled() {
    return Files.isExecutable(PROGRAM);
  }

  /** Without its system tables the server has no accounts, and lets anyone in. */
  public MariaDb() throws IOException {
    Files.createDirectory(directory.resolve("shop"));
    server =
        new ProcessBuilder(
                PROGRAM.toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + directory,
                "--socket=" + directory.resolve("socket"),
                "--bind-address=" + Ports.HOST,
                "--port=" + port,
                "--skip-grant-tables",
                "--innodb-flush-log-at-trx-commit=0")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    Runtime.getRuntime().addShutdownHook(new Thread(server::destroy));
    Background.eventually()
        .until(() -> !server.isAlive() || Files.readString(log).contains("ready for connections"));
    if (!server.isAlive()) {
      throw new IllegalStateException(Files.readString(log));
    }
  }

  /** The driver is "mariadb" or "mysql". */
  public String url(String driver) {
    return "jdbc:%s://%s:%d/shop?user=test".formatted(driver, Ports.HOST, port);
  }

  @Override
  public void close() throws IOException {
    server.destroy();
    server.onExit().join();
    FileSystemUtils.deleteRecursively(directory);
  }
}
