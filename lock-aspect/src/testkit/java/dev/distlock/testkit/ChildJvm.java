package dev.distlock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Another JVM on this one's class path, spoken to in lines of text. It ends when this one does. */
public final class ChildJvm implements AutoCloseable {
  private static final int LINES_IN_ERRORS = 60;

  private final OwnedProcess child;
  // An empty element marks the end of the output.
  private final BlockingQueue<Optional<String>> unread = new LinkedBlockingQueue<>();
  private final Deque<String> recent = new ArrayDeque<>();

  private ChildJvm(ProcessBuilder builder, Consumer<String> listener) {
    child = new OwnedProcess(builder);
    Daemons.create("child-output", () -> readOutput(listener)).start();
  }

  public static ChildJvm start(Class<?> mainClass, String... args) {
    return of(mainClass).args(args).start();
  }

  public static Builder of(Class<?> mainClass) {
    return new Builder(mainClass.getName());
  }

  public long pid() {
    return child.process().pid();
  }

  public boolean isAlive() {
    return child.process().isAlive();
  }

  /** Writes a line to the child's standard input. */
  public synchronized void send(String line) {
    Writer input = child.process().outputWriter(UTF_8);
    Unchecked.run(() -> input.append(line).append('\n').flush());
  }

  /** Returns the next line that starts with the prefix, discarding those before it. */
  public String awaitLine(String prefix, Duration timeout) {
    return awaitLine(line -> line.startsWith(prefix), "a line starting with " + prefix, timeout);
  }

  /** Fails, quoting the child's last lines, if the child ends or the time passes first. */
  public String awaitLine(Predicate<String> wanted, Duration timeout) {
    return awaitLine(wanted, "a matching line", timeout);
  }

  private String awaitLine(Predicate<String> wanted, String what, Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    try {
      while (true) {
        Optional<String> line = unread.poll(deadline - System.nanoTime(), NANOSECONDS);
        if (line == null) {
          throw failure("did not print " + what + " within " + timeout);
        }
        if (line.isEmpty()) {
          unread.add(line);
          throw failure("ended before it printed " + what);
        }
        if (wanted.test(line.get())) {
          return line.get();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure("had not printed " + what + " when this thread was interrupted");
    }
  }

  /** Waits for the child to end by itself, and returns its exit code. */
  public int awaitExit(Duration timeout) {
    if (!Unchecked.get(() -> child.process().waitFor(timeout.toNanos(), NANOSECONDS))) {
      throw failure("did not end within " + timeout);
    }
    return child.process().exitValue();
  }

  /** Stops all its threads, as a long garbage collection would. */
  public void pause() {
    child.pause();
  }

  public void resume() {
    child.resume();
  }

  /** Kills it without running its shutdown hooks, and returns once it is gone. */
  public void kill() {
    child.kill();
  }

  @Override
  public void close() {
    kill();
  }

  private void readOutput(Consumer<String> listener) {
    try (BufferedReader output = child.process().inputReader(UTF_8)) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        remember(line);
        listener.accept(line);
        unread.add(Optional.of(line));
      }
    } catch (IOException e) {
      remember(e.toString());
    } finally {
      unread.add(Optional.empty());
    }
  }

  private void remember(String line) {
    synchronized (recent) {
      recent.addLast(line);
      if (recent.size() > LINES_IN_ERRORS) {
        recent.removeFirst();
      }
    }
  }

  private IllegalStateException failure(String problem) {
    synchronized (recent) {
      return new IllegalStateException(
          "JVM " + pid() + " " + problem + ". Its last lines:\n" + String.join("\n", recent));
    }
  }

  /** How to start a {@link ChildJvm}. */
  public static final class Builder {
    private final String mainClass;
    private final List<String> jvmArgs = new ArrayList<>();
    private final List<String> args = new ArrayList<>();
    private Path javaHome = Path.of(System.getProperty("java.home"));
    private String classPath = System.getProperty("java.class.path");
    private Consumer<String> listener = line -> {};

    private Builder(String mainClass) {
      this.mainClass = mainClass;
    }

    public Builder javaHome(Path javaHome) {
      this.javaHome = javaHome;
      return this;
    }

    public Builder classPath(String classPath) {
      this.classPath = classPath;
      return this;
    }

    public Builder jvmArgs(String... more) {
      jvmArgs.addAll(List.of(more));
      return this;
    }

    /** Passes each entry as a system property, which is one place Spring reads settings from. */
    public Builder properties(Map<String, String> properties) {
      properties.forEach((name, value) -> jvmArgs.add("-D" + name + "=" + value));
      return this;
    }

    public Builder args(String... more) {
      args.addAll(List.of(more));
      return this;
    }

    /** Also gives each line of standard output and error to the listener, as it arrives. */
    public Builder onLine(Consumer<String> listener) {
      this.listener = listener;
      return this;
    }

    public ChildJvm start() {
      List<String> command = new ArrayList<>();
      command.add(javaHome.resolve("bin").resolve("java").toString());
      command.addAll(List.of("-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"));
      command.addAll(jvmArgs);
      command.add(mainClass);
      command.addAll(args);
      ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
      builder.environment().put("CLASSPATH", classPath);
      return new ChildJvm(builder, listener);
    }
  }
}
