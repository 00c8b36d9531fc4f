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

  private static final String LOCK = "@dev.distlock.DistributedLock(key = \"'s%d:' + #id\")";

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
    String methods =
        IntStream.range(0, METHODS)
            .mapToObj(i -> "public String call" + i + "(String id, int amount) { return id; }")
            .collect(joining("\n"));
    String firstMethodsLock = bean % (COUNT / LOCKED) == 0 ? LOCK.formatted(bean) : "";
    return "package generated; public class Service%d {\n%s\n%s\n}\n"
        .formatted(bean, firstMethodsLock, methods);
  }
}
