package dev.distlock.benchmark.race;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Collection;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** The median of a few runs, with the least and the greatest. */
public record Spread(double least, double median, double greatest) {
  public static <T> Spread of(Collection<T> runs, ToDoubleFunction<T> figure) {
    double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
    int last = sorted.length - 1;
    return new Spread(sorted[0], (sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[last]);
  }

  /** Three significant digits, which is more than the runs agree on. */
  public static String round(double value) {
    if (!Double.isFinite(value)) {
      return "n/a";
    }
    BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
    return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
  }

  @Override
  public String toString() {
    return round(median) + " (" + round(least) + " to " + round(greatest) + ")";
  }
}
