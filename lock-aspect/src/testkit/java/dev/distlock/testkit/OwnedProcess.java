package dev.distlock.testkit;

import java.io.File;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A process that ends with this JVM. On Windows it cannot be paused, and needs an orderly exit. */
final class OwnedProcess {
  private static final boolean POSIX = File.separatorChar == '/';
  private static final Set<OwnedProcess> RUNNING = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime()
        .addShutdownHook(Daemons.create("reaper", () -> RUNNING.forEach(OwnedProcess::kill)));
  }

  private final Process process;

  OwnedProcess(ProcessBuilder builder) {
    process = Unchecked.get(builder::start);
    RUNNING.add(this);
    Process watchdog = POSIX ? startWatchdog(process.pid()) : null;
    var unused = process.onExit().thenRun(() -> forget(watchdog));
  }

  /** The shell's input ends when this JVM does, even if it is killed and runs no hook. */
  private static Process startWatchdog(long pid) {
    String script = "trap '' INT HUP TERM; read line; kill -KILL " + pid;
    return Unchecked.get(() -> new ProcessBuilder("sh", "-c", script).start());
  }

  private void forget(@Nullable Process watchdog) {
    RUNNING.remove(this);
    if (watchdog != null) {
      // Through the handle, because Process.destroyForcibly also closes the shell's input.
      watchdog.toHandle().destroyForcibly();
    }
  }

  Process process() {
    return process;
  }

  void pause() {
    signal("STOP");
  }

  void resume() {
    signal("CONT");
  }

  /** Returns once the process is gone. What it has already printed can still be read. */
  void kill() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  private void signal(String name) {
    ProcessBuilder kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid());
    if (!process.isAlive() || Unchecked.get(() -> kill.start().waitFor()) != 0) {
      throw new IllegalStateException("Could not send SIG" + name + " to " + process);
    }
  }
}
