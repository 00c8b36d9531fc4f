package dev.distlock.internal.declaration;

import static org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils.qualifiedBeanOfType;
import static org.springframework.format.datetime.standard.DurationFormatterUtils.detectAndParse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.declaration.CronTimes.Cron;
import dev.distlock.internal.declaration.Interval.Kind;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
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

  /** A due time stays taken this long past the next one, for a node whose clock is behind. */
  private static final Duration CLOCK_DIFFERENCE = Duration.ofMinutes(1);

  private final EmbeddedValueResolver values;
  private final CronTimes crons;

  @GuardedBy("this")
  private final List<Interval> intervals = new ArrayList<>();

  @GuardedBy("this")
  private Instant lastDue;

  /** Reads the annotations at the first tick, by when Spring has refused any invalid value. */
  Schedule(
      Collection<Scheduled> annotations, ConfigurableListableBeanFactory beans, Instant started) {
    values = new EmbeddedValueResolver(beans);
    lastDue = started;
    List<Cron> enabledCrons = new ArrayList<>();
    for (Scheduled each : annotations) {
      String cron = resolve(each.cron());
      Duration rate = duration(each.fixedRate(), each.fixedRateString(), each);
      Duration delay = duration(each.fixedDelay(), each.fixedDelayString(), each);
      if (!cron.isEmpty() && !cron.equals(Scheduled.CRON_DISABLED)) {
        enabledCrons.add(new Cron(CronExpression.parse(cron), clockOf(each, beans)));
      } else if (rate != null) {
        intervals.add(new Interval(Kind.FIXED_RATE, intervals.size(), rate, started));
      } else if (delay != null) {
        intervals.add(new Interval(Kind.FIXED_DELAY, intervals.size(), delay, started));
      }
    }
    crons = new CronTimes(enabledCrons);
  }

  static boolean repeats(Scheduled each) {
    return Math.max(each.fixedRate(), each.fixedDelay()) >= 0
        || StringUtils.hasText(each.cron() + each.fixedRateString() + each.fixedDelayString());
  }

  /**
   * Returns the period of a tick that fires now, or null if every trigger is disabled.
   *
   * <p>Spring does not say which of several triggers has fired. The tick counts as a cron's if a
   * due time has passed since the last one, and otherwise as that of the interval that is expected
   * next.
   */
  synchronized @Nullable Period tick() {
    if (!crons.isEmpty()) {
      Instant now = crons.now();
      Instant due = crons.dueBy(now);
      if (due.isAfter(lastDue) || intervals.isEmpty()) {
        lastDue = due;
        Duration hold = Duration.between(now, crons.after(due)).plus(CLOCK_DIFFERENCE);
        return new Period(due.toString(), hold.toMillis(), /* fromEnd= */ false);
      }
    }
    return intervals.stream().min(Interval.NEXT_FIRST).map(Interval::fired).orElse(null);
  }

  private String resolve(String text) {
    return Objects.toString(values.resolveStringValue(text), "").strip();
  }

  /** Reads an attribute and its twin for text. Returns null if the annotation has neither. */
  private @Nullable Duration duration(long amount, String text, Scheduled each) {
    String written = amount >= 0 ? String.valueOf(amount) : resolve(text);
    return written.isEmpty()
        ? null
        : detectAndParse(
            written, DurationFormat.Unit.fromChronoUnit(each.timeUnit().toChronoUnit()));
  }

  /** A due time must be judged on the clock, and in the zone, by which the scheduler fires. */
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
}
