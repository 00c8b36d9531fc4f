package dev.distlock.internal.declaration;

import static org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils.qualifiedBeanOfType;
import static org.springframework.format.datetime.standard.DurationFormatterUtils.detectAndParse;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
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

  private interface Trigger {
    /** Returns about when this node's scheduler is to fire it next. */
    Instant next();

    Period fired();
  }

  /** A due time stays taken this long past the next one, for a node whose clock is behind. */
  private static final Duration CLOCK_DIFFERENCE = Duration.ofMinutes(1);

  private final List<Trigger> triggers = new ArrayList<>();
  private final EmbeddedValueResolver values;

  /** Spring has checked the annotations' values by the first tick. */
  Schedule(
      Collection<Scheduled> annotations, ConfigurableListableBeanFactory beans, Instant started) {
    values = new EmbeddedValueResolver(beans);
    for (Scheduled each : annotations) {
      String cron = resolve(each.cron());
      Duration rate = duration(each.fixedRate(), each.fixedRateString(), each);
      Duration delay = duration(each.fixedDelay(), each.fixedDelayString(), each);
      if (!cron.isEmpty() && !cron.equals(Scheduled.CRON_DISABLED)) {
        triggers.add(new Cron(CronExpression.parse(cron), clockOf(each, beans), started));
      } else if (rate != null || delay != null) {
        triggers.add(
            new Interval(
                rate != null ? rate : Objects.requireNonNull(delay), rate == null, started));
      }
    }
  }

  static boolean repeats(Scheduled each) {
    return Math.max(each.fixedRate(), each.fixedDelay()) >= 0
        || StringUtils.hasText(each.cron() + each.fixedRateString() + each.fixedDelayString());
  }

  /** Spring does not say which of several triggers has fired. Returns null if all are disabled. */
  synchronized @Nullable Period tick() {
    return triggers.stream()
        .min(Comparator.comparing(Trigger::next))
        .map(Trigger::fired)
        .orElse(null);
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
        scheduler instanceof TaskScheduler own ? own.getClock() : Clock.systemDefaultZone();
    String zone = resolve(each.zone());
    return zone.isEmpty()
        ? clock
        : clock.withZone(StringUtils.parseTimeZoneString(zone).toZoneId());
  }

  /** A tick stands for the latest due time, however late the scheduler is. */
  private static final class Cron implements Trigger {
    private final CronExpression cron;
    private final Clock clock;
    private Instant next;

    Cron(CronExpression cron, Clock clock, Instant started) {
      this.cron = cron;
      this.clock = clock;
      next = after(started);
    }

    @Override
    public Instant next() {
      return next;
    }

    @Override
    public Period fired() {
      Instant now = clock.instant();
      Instant due = latestBy(now);
      // A scheduler measures its wait on another clock, and so can be a little early.
      long early = Math.min(Duration.between(due, after(due)).toMillis() / 100, 30_000);
      due = after(due).isAfter(now.plusMillis(early)) ? due : after(due);
      next = after(due);
      return new Period(
          due.toString(), Duration.between(now, next).plus(CLOCK_DIFFERENCE).toMillis(), false);
    }

    /** An expression can only look forward, so this looks from ever further back. */
    private Instant latestBy(Instant now) {
      Instant due = now;
      for (long back = 1; after(due).isAfter(now) && due.isAfter(Instant.EPOCH); back *= 2) {
        due = now.minusSeconds(back);
      }
      while (!after(due).isAfter(now)) {
        due = after(due);
      }
      return due;
    }

    private Instant after(Instant instant) {
      ZonedDateTime following = cron.next(instant.atZone(clock.getZone()));
      return following == null ? instant.plus(Duration.ofDays(36_500)) : following.toInstant();
    }
  }

  /** The period ends just before this node's next tick, so that a lone node misses no run. */
  private static final class Interval implements Trigger {
    private final Duration length;
    private final boolean fromEnd;
    private final Instant started;
    private final long startedNanos;
    private Instant next;

    Interval(Duration length, boolean fromEnd, Instant started) {
      this.length = length;
      this.fromEnd = fromEnd;
      this.started = started;
      startedNanos = System.nanoTime() - Duration.between(started, Instant.now()).toNanos();
      next = started;
    }

    @Override
    public Instant next() {
      return next;
    }

    @Override
    public Period fired() {
      Instant now = started.plusNanos(System.nanoTime() - startedNanos);
      long millis = length.toMillis();
      // At a fixed rate, the tick after a late one comes on time again.
      long late = Duration.between(next, now).toMillis();
      late = fromEnd || next.equals(started) || late < 0 || late > millis / 2 ? 0 : late;
      next = now.plusMillis(millis - late);
      long margin = Math.min(millis / 10, fromEnd ? 10 : 5_000);
      return new Period((fromEnd ? "delay-" : "rate-") + length, millis - late - margin, fromEnd);
    }
  }
}
