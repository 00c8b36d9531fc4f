package dev.distlock.internal.declaration;

import static java.util.Comparator.comparing;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils.qualifiedBeanOfType;
import static org.springframework.format.datetime.standard.DurationFormatterUtils.detectAndParse;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.StringUtils;

/**
 * Works out which period a tick of a {@code oncePerPeriod} method belongs to. Each period is a key
 * with a minimum hold, so the first node to take it runs, and the others find it busy.
 */
public final class Schedule {

  /**
   * One period of a schedule.
   *
   * @param name the same on every node, and different once the schedule has changed
   * @param fromEnd whether the hold counts from the end of the run
   */
  public record Period(String name, long holdMillis, boolean fromEnd) {}

  private record Cron(CronExpression expression, Clock clock) {}

  /** A due time stays taken this long past the next one, for a node whose clock is behind. */
  private static final Duration CLOCK_DIFFERENCE = Duration.ofMinutes(1);

  private final List<Cron> crons = new ArrayList<>();
  private final List<Interval> intervals = new ArrayList<>();
  private final EmbeddedValueResolver values;
  private Instant lastDue;

  /** Spring has checked the annotations' values by the first tick. */
  Schedule(
      Collection<Scheduled> annotations, ConfigurableListableBeanFactory beans, Instant started) {
    values = new EmbeddedValueResolver(beans);
    lastDue = started;
    for (Scheduled each : annotations) {
      String cron = resolve(each.cron());
      Duration rate = duration(each.fixedRate(), each.fixedRateString(), each);
      Duration length =
          rate != null ? rate : duration(each.fixedDelay(), each.fixedDelayString(), each);
      if (!cron.isEmpty() && !cron.equals(Scheduled.CRON_DISABLED)) {
        crons.add(new Cron(CronExpression.parse(cron), clockOf(each, beans)));
      } else if (length != null) {
        intervals.add(new Interval(intervals.size(), length, rate == null, started));
      }
    }
  }

  static boolean repeats(Scheduled each) {
    return Math.max(each.fixedRate(), each.fixedDelay()) >= 0
        || StringUtils.hasText(each.cron() + each.fixedRateString() + each.fixedDelayString());
  }

  /**
   * Spring does not say which of several triggers has fired. A tick is a cron's if a due time has
   * passed since the last, and otherwise the next interval's. Returns null if all are disabled.
   */
  synchronized @Nullable Period tick() {
    if (!crons.isEmpty()) {
      Instant now = crons.get(0).clock.instant();
      Instant due = dueBy(now);
      if (due.isAfter(lastDue) || intervals.isEmpty()) {
        lastDue = due;
        Duration hold = Duration.between(now, after(due)).plus(CLOCK_DIFFERENCE);
        return new Period(due.toString(), hold.toMillis(), false);
      }
    }
    return intervals.stream().min(comparing(each -> each.next)).map(Interval::fired).orElse(null);
  }

  private String resolve(String text) {
    return Objects.toString(values.resolveStringValue(text), "").strip();
  }

  private @Nullable Duration duration(long amount, String text, Scheduled each) {
    String written = amount >= 0 ? String.valueOf(amount) : resolve(text);
    return written.isEmpty()
        ? null
        : detectAndParse(
            written, DurationFormat.Unit.fromChronoUnit(each.timeUnit().toChronoUnit()));
  }

  private Clock clockOf(Scheduled each, ConfigurableListableBeanFactory beans) {
    String name = resolve(each.scheduler());
    Object scheduler =
        name.isEmpty()
            ? beans.getBeanProvider(TaskScheduler.class).getIfUnique()
            : qualifiedBeanOfType(beans, Object.class, name);
    Clock clock =
        scheduler instanceof TaskScheduler own
            ? own.getClock()
            : Clock.system(ZoneId.systemDefault());
    String zone = resolve(each.zone());
    return zone.isEmpty()
        ? clock
        : clock.withZone(StringUtils.parseTimeZoneString(zone).toZoneId());
  }

  /** Returns the latest due time of any cron, however late the scheduler is. */
  private Instant dueBy(Instant now) {
    Instant due = now;
    // An expression can only look forward, so this looks from ever further back.
    for (long back = 1; after(due).isAfter(now) && due.isAfter(Instant.EPOCH); back *= 2) {
      due = now.minusSeconds(back);
    }
    while (!after(due).isAfter(now)) {
      due = after(due);
    }
    // A scheduler measures its wait on another clock, and so can be a little early.
    long early = Math.min(Duration.between(due, after(due)).toMillis() / 100, 30_000);
    return after(due).isAfter(now.plusMillis(early)) ? due : after(due);
  }

  private Instant after(Instant instant) {
    return crons.stream()
        .flatMap(
            cron -> Stream.ofNullable(cron.expression.next(instant.atZone(cron.clock.getZone()))))
        .map(ZonedDateTime::toInstant)
        .min(Instant::compareTo)
        .orElse(instant.plus(Duration.ofDays(36_500)));
  }

  /** The period ends just before this node's next tick, so that a lone node misses no run. */
  private static final class Interval {
    private final String name;
    private final long millis;
    private final boolean fromEnd;
    private final long startedNanos;

    /** When the next tick is expected, in milliseconds since start-up; 0 before the first. */
    private long next;

    Interval(int position, Duration length, boolean fromEnd, Instant started) {
      name = (fromEnd ? "delay" : "rate") + position + "-" + length;
      millis = Math.max(1, length.toMillis());
      this.fromEnd = fromEnd;
      startedNanos = System.nanoTime() - Duration.between(started, Instant.now()).toNanos();
    }

    Period fired() {
      long now = NANOSECONDS.toMillis(System.nanoTime() - startedNanos);
      // At a fixed rate, the tick after a late one comes on time again. For the first tick, the
      // time since start-up is only the most that it can be late.
      long late = fromEnd ? 0 : next == 0 ? now : Math.max(0, now - next) % millis;
      next = now + millis - (next == 0 || late > millis / 2 ? 0 : late);
      long margin = Math.min(millis / 10, fromEnd ? 10 : 5_000);
      return new Period(name, millis - Math.min(late, millis / 2) - margin, fromEnd);
    }
  }
}
