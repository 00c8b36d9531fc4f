package dev.distlock.internal.declaration;

import static org.springframework.core.annotation.AnnotatedElementUtils.getMergedRepeatableAnnotations;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import java.lang.reflect.Method;
import java.time.Instant;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.function.SingletonSupplier;

/** What a method's {@link Scheduled} annotations mean to one of its locks. */
sealed interface Scheduling {

  boolean isScheduled();

  /** Returns the period of a call that begins now, or null if the call need not take one. */
  Schedule.@Nullable Period tick();

  static Scheduling of(DistributedLock lock, Method method, ConfigurableListableBeanFactory beans) {
    Set<Scheduled> schedules =
        getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class);
    if (!lock.oncePerPeriod()) {
      return schedules.isEmpty() ? WithoutPeriods.NOT_SCHEDULED : WithoutPeriods.EVERY_TICK;
    }
    if (schedules.isEmpty() || !schedules.stream().allMatch(Schedule::repeats)) {
      throw new DeclarationMistake(
          "oncePerPeriod needs a @Scheduled with a cron, fixedRate or fixedDelay on the same method",
          "Add one, or remove oncePerPeriod");
    }
    if (lock.mode() == LockMode.SHARED) {
      throw new DeclarationMistake(
          "oncePerPeriod with mode = SHARED would let runs overlap", "Remove one of them");
    }
    return new OncePerPeriod(schedules, beans);
  }

  /** The call takes only the lock's own keys. */
  enum WithoutPeriods implements Scheduling {
    NOT_SCHEDULED,
    EVERY_TICK;

    @Override
    public boolean isScheduled() {
      return this == EVERY_TICK;
    }

    @Override
    public Schedule.@Nullable Period tick() {
      return null;
    }
  }

  /** The call also takes a key for its period. */
  final class OncePerPeriod implements Scheduling {

    /** Read at the first tick, since its values may name beans that do not exist yet. */
    private final Supplier<Schedule> schedule;

    private OncePerPeriod(Set<Scheduled> schedules, ConfigurableListableBeanFactory beans) {
      Instant started = Instant.now();
      schedule = SingletonSupplier.of(() -> new Schedule(schedules, beans, started));
    }

    @Override
    public boolean isScheduled() {
      return true;
    }

    @Override
    public Schedule.@Nullable Period tick() {
      return schedule.get().tick();
    }
  }
}
