package dev.distlock.benchmark.cost;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.race.Markdown;
import dev.distlock.benchmark.race.Settings;
import dev.distlock.testkit.ChildJvm;
import dev.distlock.testkit.RedisServer;
import java.io.File;
import java.time.Duration;

/** What single features add to a call, as timed by a {@link FeaturesMain}. */
public final class Features {
  private static final Duration PATIENCE = Duration.ofMinutes(10);
  private static final String METHOD =
      """
      ## Cost of features

      One thread, Redis on loopback, and the calls take turns. The transaction is empty. Its caller
      has loaded the entities before, as under open-in-view, from an H2 database in the same JVM.

      """;

  private Features() {}

  public static String measure(Settings settings) {
    String classPath =
        settings.classPath(Contestant.DISTLOCK) + File.pathSeparator + settings.jarsIn("jpa-lib");
    try (RedisServer redis = RedisServer.start();
        ChildJvm jvm =
            settings
                .jvm(FeaturesMain.class, "features")
                .classPath(classPath)
                .properties(redis.springProperties())
                .args(
                    "" + settings.warmUpLimit(),
                    "" + settings.turn().dividedBy(3),
                    "" + 3 * settings.rounds())
                .start()) {
      StringBuilder table = new StringBuilder(METHOD + Markdown.header("call", "us per call"));
      while (true) {
        String line =
            jvm.awaitLine(it -> it.startsWith("| ") || it.equals(FeaturesMain.END), PATIENCE);
        if (line.equals(FeaturesMain.END)) {
          return table.toString();
        }
        table.append(line).append('\n');
      }
    }
  }
}
