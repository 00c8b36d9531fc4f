package dev.distlock.benchmark.race;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.race.Heat.Figure;
import java.util.List;
import java.util.Locale;

/** Calls per second as an SVG bar chart, with one panel and one scale for each heat. */
final class Chart {
  private static final int COLUMNS = 2;
  private static final int PANEL_WIDTH = 430;
  private static final int MARGIN = 20;
  private static final int LABEL_WIDTH = 75;
  private static final int BAR_WIDTH = 260;
  private static final int LINE = 20;

  private final StringBuilder panels = new StringBuilder();

  private Chart() {}

  static String draw(List<Heat> heats) {
    Chart chart = new Chart();
    int top = 3 * LINE;
    for (int first = 0; first < heats.size(); first += COLUMNS) {
      int bars = 0;
      for (int column = 0; column < COLUMNS && first + column < heats.size(); column++) {
        Heat heat = heats.get(first + column);
        chart.panel(heat, MARGIN + column * PANEL_WIDTH, top);
        bars = Math.max(bars, drawn(heat).size());
      }
      top += (bars + 2) * LINE;
    }
    return String.format(
        Locale.ROOT,
        """
      <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %1$d %2$d" width="%1$d" height="%2$d"
           font-family="sans-serif" font-size="12" fill="#1f2328" role="img">
      <title>Calls per second, by workload and lock library</title>
      <rect width="100%%" height="100%%" fill="#fff"/>
      <text x="%3$d" y="28" font-size="14">Calls per second: the median, and a line from the \
      slowest turn to the fastest. Each panel has its own scale.</text>
      %4$s</svg>
      """,
        MARGIN + COLUMNS * PANEL_WIDTH,
        top - LINE,
        MARGIN,
        chart.panels);
  }

  private static List<Contestant> drawn(Heat heat) {
    return heat.finishers().stream().filter(one -> one != Contestant.PREVIOUS).toList();
  }

  private void panel(Heat heat, int left, int top) {
    double fastest =
        drawn(heat).stream()
            .mapToDouble(contestant -> heat.spread(contestant, Figure.RATE::of).greatest())
            .reduce(1, Math::max);
    add("<g transform='translate(%d %d)'><text font-weight='bold'>%s</text>", left, top, heat);
    int y = 0;
    for (Contestant contestant : drawn(heat)) {
      y += LINE;
      bar(contestant, heat.spread(contestant, Figure.RATE::of), BAR_WIDTH / fastest, y);
    }
    add("</g>");
  }

  private void bar(Contestant contestant, Spread rate, double scale, int y) {
    String colour =
        contestant == Contestant.DISTLOCK ? "#1f6feb" : contestant.isPeer() ? "#9aa4af" : "#d8dee4";
    double end = LABEL_WIDTH + rate.greatest() * scale;
    add("<text y='%d'>%s</text>", y, contestant);
    add(
        "<rect x='%d' y='%d' width='%.1f' height='14' fill='%s'/>",
        LABEL_WIDTH, y - 11, rate.median() * scale, colour);
    add(
        "<path d='M%.1f %dH%.1f' stroke='#1f2328'/>",
        LABEL_WIDTH + rate.least() * scale, y - 4, end);
    add("<text x='%.1f' y='%d'>%s</text>", end + 6, y, Spread.round(rate.median()));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void add(String format, Object... values) {
    panels.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
