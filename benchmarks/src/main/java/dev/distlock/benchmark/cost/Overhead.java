package dev.distlock.benchmark.cost;

import dev.distlock.benchmark.race.Markdown;
import dev.distlock.benchmark.race.Settings;
import java.util.Objects;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs {@link OverheadBenchmark} under JMH. */
public final class Overhead {
  private static final int WARM_UP_ITERATIONS = 8;

  private Overhead() {}

  public static String measure(Settings settings) throws RunnerException {
    TimeValue iteration = TimeValue.milliseconds(settings.turn().toMillis() / 3);
    Options options =
        new OptionsBuilder()
            .include(OverheadBenchmark.class.getName())
            .forks(1)
            .jvmArgsAppend(settings.jvmFlagsFor("overhead"))
            .warmupIterations(WARM_UP_ITERATIONS)
            .warmupTime(iteration)
            .measurementIterations(3 * settings.rounds())
            .measurementTime(iteration)
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    StringBuilder table = new StringBuilder("## Cost of a call without Redis\n\n");
    table.append("JMH, one thread, `store=local`. The error is the 99.9% interval.\n\n");
    table.append(Markdown.header("call", "ns per call", "error, ns", "bytes per call"));
    for (RunResult run : new Runner(options).run()) {
      Result<?> time = run.getPrimaryResult();
      Result<?> bytes = Objects.requireNonNull(run.getSecondaryResults().get("gc.alloc.rate.norm"));
      table.append(
          Markdown.row(time.getLabel(), time.getScore(), time.getScoreError(), bytes.getScore()));
    }
    return table.toString();
  }
}
