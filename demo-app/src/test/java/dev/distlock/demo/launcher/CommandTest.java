package dev.distlock.demo.launcher;

import static dev.distlock.demo.launcher.Patience.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.condition.OS.LINUX;

import dev.distlock.testkit.RedisServer;
import io.lettuce.core.AclSetuserArgs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.h2.tools.Server;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;

/** The command as a user runs it: in a process group of its own, like a terminal's job. */
@EnabledOnOs(LINUX)
class CommandTest {

  @TempDir Path directory;
  @TempDir Path temporaryFiles;
  private Process command;

  @AfterEach
  void stop() {
    if (command != null) {
      command.destroyForcibly();
    }
  }

  @Test
  @Tag("repeated-by-matrix")
  void comparesThenServesOnLoopbackUntilCtrlC() throws Exception {
    start(java());

    assertServesUntilCtrlC();
  }

  @Test
  @Tag("matrix")
  void mavenRunsItFromAFreshCopyUntilCtrlC() throws Exception {
    Path sources = Path.of("..").toRealPath();
    for (String part : List.of("pom.xml", ".mvn", "lock-annotation", "lock-aspect", "demo-app")) {
      try (Stream<Path> files = Files.walk(sources.resolve(part))) {
        for (Path file : files.map(sources::relativize).toList()) {
          if (!file.toString().matches("[^/]+/target(/.*)?")) {
            Files.copy(sources.resolve(file), directory.resolve(file));
          }
        }
      }
    }
    start(List.of(Programs.require("mvn"), "-q", "compile", "-Pdemo", "-Ddemo.sellers=2"));

    assertServesUntilCtrlC();
  }

  @Test
  @Tag("matrix")
  void onTheUsersServersItComparesExitsAndLeavesRedisAsItWas() throws Exception {
    Server h2 = Server.createTcpServer("-tcpPort", "0", "-ifNotExists").start();
    try (var redis = RedisServer.start("--requirepass", "admin")) {
      redis.commands().set("lock:sales-report", "the user's own");
      // Redis itself refuses this user any key outside the demo's prefix.
      var rights = new AclSetuserArgs().on().addPassword("p@ss").keyPattern("distlock-demo:*");
      redis.commands().aclSetuser("demo", rights.allCommands().allChannels());
      start(
          java(
              "-Ddemo.exit",
              "-Ddemo.redis=redis://demo:p@ss@" + redis.address(),
              "-Ddemo.database=jdbc:h2:tcp://127.0.0.1:" + h2.getPort() + "/mem:own;USER=me"));

      patiently().until(() -> !command.isAlive());

      assertBothOutcomes();
      assertThat(command.exitValue()).isZero();
      assertThat(output()).doesNotContain("p@ss", "Watch it live");
      assertThat(redis.commands().aclLog()).isEmpty();
      patiently().until(() -> redis.commands().keys("*").equals(List.of("lock:sales-report")));
    } finally {
      h2.stop();
    }
  }

  private void assertServesUntilCtrlC() throws Exception {
    patiently().until(() -> output().contains("Ctrl-C") || !command.isAlive());
    assertBothOutcomes();
    String page = output().replaceFirst("(?s).*live at (\\S+).*", "$1");
    assertThat(Http.get(page).body()).contains("Flash sale");
    List<ProcessHandle> family =
        Stream.concat(Stream.of(command.toHandle()), command.descendants()).toList();
    assertThat(Sockets.listeningAddresses(family))
        .as("Redis, H2, two sellers and the page")
        .hasSize(5)
        .containsOnly("127.0.0.1");

    new ProcessBuilder("sh", "-c", "kill -INT -" + command.pid()).start().waitFor();

    patiently().until(() -> family.stream().noneMatch(CommandTest::isRunning));
    assertThat(temporaryFiles).isEmptyDirectory();
  }

  /** A process that has ended has no command, even while it waits for a parent to collect it. */
  private static boolean isRunning(ProcessHandle process) {
    return process.info().command().isPresent();
  }

  private void assertBothOutcomes() throws IOException {
    assertThat(output())
        .containsPattern("Without the lock: .* OVERSOLD by \\d+")
        .containsPattern("With the lock: +20 orders, stock says +0 left, +1 in the .*: EXACT");
  }

  private static List<String> java(String... options) {
    List<String> words = new ArrayList<>();
    words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    words.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    words.addAll(List.of(options));
    words.addAll(List.of("-Ddemo.sellers=2", DemoMain.class.getName()));
    return words;
  }

  private void start(List<String> words) throws IOException {
    // A build that runs in the background ignores SIGINT, and its children would inherit that.
    var job = new ArrayList<>(List.of(Programs.require("setsid"), "env", "--default-signal=INT"));
    job.add("JDK_JAVA_OPTIONS=-Djava.io.tmpdir=" + temporaryFiles);
    job.addAll(words);
    command =
        new ProcessBuilder(job)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("output").toFile())
            .start();
  }

  private String output() throws IOException {
    return Files.readString(directory.resolve("output"));
  }
}
