package dev.distlock.benchmark.cost;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;

/** A large application's services. Each is its own class, since Spring caches its work by class. */
final class GeneratedBeans {
  static final int COUNT = 2_000;
  static final int METHODS = 10;
  static final int LOCKED = 100;
  static final int CALLERS = 10;

  private static final String LOCK = "@dev.distlock.DistributedLock(key = \"'s%d:' + #id\")";

  /** The check for self-calls reads the bodies of a locked bean, so they are of a usual size. */
  private static final String BODY =
      """
      if (id == null || amount < 0) {
        throw new IllegalArgumentException("Bad order " + id + " of " + amount);
      }
      java.util.List<String> lines = new java.util.ArrayList<>();
      for (int i = 0; i < amount; i++) {
        try {
          lines.add(describe(id, Integer.parseInt(id) + i));
        } catch (NumberFormatException e) {
          lines.add(e.getMessage());
        }
      }
      lines.removeIf(line -> describe(line, amount).isEmpty());
      return String.join(",", lines);
      """;

  private static final String HELPER =
      "private String describe(String id, int amount) { return id.trim() + amount; }";

  /** A bean that calls a locked method on another instance takes the check's slow path. */
  private static final String CALLER =
      "public String relay(Service%d other) { return other.call0(\"1\", 1); }";

  private GeneratedBeans() {}

  static String className(int bean) {
    return "generated.Service" + bean;
  }

  static void compileInto(Path directory) throws IOException {
    Files.createDirectories(directory);
    List<String> args = new ArrayList<>(List.of("-parameters", "-proc:none"));
    args.addAll(List.of("-d", directory.toString()));
    for (int bean = 0; bean < COUNT; bean++) {
      Path file = directory.resolve("Service" + bean + ".java");
      args.add(Files.writeString(file, source(bean)).toString());
    }
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, args.toArray(String[]::new))
        != 0) {
      throw new IllegalStateException("The generated beans in " + directory + " do not compile");
    }
  }

  private static String source(int bean) {
    boolean locked = bean % (COUNT / LOCKED) == 0;
    String body = locked ? BODY : "return id;";
    String methods =
        IntStream.range(0, METHODS)
            .mapToObj(i -> "public String call" + i + "(String id, int amount) {" + body + "}")
            .collect(joining("\n"));
    if (bean % (COUNT / CALLERS) == 0) {
      methods += CALLER.formatted(bean);
    }
    return "package generated; public class Service%d {\n%s\n}\n"
        .formatted(bean, locked ? HELPER + LOCK.formatted(bean) + methods : methods);
  }
}
