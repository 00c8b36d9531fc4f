package dev.distlock.internal.declaration;

import static org.springframework.core.annotation.AnnotatedElementUtils.getMergedRepeatableAnnotations;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.expression.LockExpression;
import dev.distlock.internal.expression.LockExpressionParser;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.function.SingletonSupplier;

/**
 * One annotation of a method, parsed and checked.
 *
 * @param name the target class and method name, which is also Spring's name for its transaction
 * @param options those that have a property are empty unless the annotation gives them
 * @param schedule null unless the lock is {@code oncePerPeriod}
 * @param next the annotation that is written after this one on the same method
 */
public record Declaration(
    String name,
    DistributedLock annotation,
    LockOptions options,
    ResultKind resultKind,
    boolean isScheduled,
    @Nullable Supplier<Schedule> schedule,
    LockExpression key,
    @Nullable LockExpression condition,
    @Nullable BusyAnswer busyAnswer,
    @Nullable Declaration next) {

  static Declaration parse(
      String name,
      LockedMethod locked,
      Placeholders placeholders,
      LockExpressionParser expressions) {
    DistributedLock lock = locked.annotation();
    ResultKind kind = ReturnTypes.kindOf(locked);
    String key =
        lock.key().isEmpty() ? defaultKey(locked) : placeholders.resolve("key", lock.key());
    String condition = placeholders.resolve("condition", lock.condition());
    Set<Scheduled> schedules =
        getMergedRepeatableAnnotations(locked.method(), Scheduled.class, Schedules.class);
    return new Declaration(
        name,
        lock,
        OptionAttributes.read(lock, placeholders),
        kind,
        !schedules.isEmpty(),
        lock.oncePerPeriod() ? schedule(lock, schedules, placeholders) : null,
        expressions.key(key, locked.variables()),
        condition.isEmpty() ? null : expressions.condition(condition, locked.variables()),
        BusyAnswer.of(locked, kind),
        locked.next() == null ? null : parse(name, locked.next(), placeholders, expressions));
  }

  /** It is read at the first tick, since its values may name beans. */
  private static Supplier<Schedule> schedule(
      DistributedLock lock, Set<Scheduled> schedules, Placeholders placeholders) {
    if (schedules.isEmpty() || !schedules.stream().allMatch(Schedule::repeats)) {
      throw new DeclarationMistake(
          "oncePerPeriod needs a @Scheduled with a cron, fixedRate or fixedDelay on the same method",
          "Add one, or remove oncePerPeriod");
    }
    if (lock.mode() == LockMode.SHARED) {
      throw new DeclarationMistake(
          "oncePerPeriod with mode = SHARED would let runs overlap", "Remove one of them");
    }
    Instant started = Instant.now();
    return SingletonSupplier.of(() -> new Schedule(schedules, placeholders.beanFactory(), started));
  }

  private static String defaultKey(LockedMethod locked) {
    if (locked.declaredOnType()) {
      throw new DeclarationMistake(
          "the annotation is on a type and has no key, so each method would have a lock of its own",
          ("For one lock on all the methods, write key = \"'%s'\". For a lock per method, write"
                  + " key = \"method.declaringClass.name + '.' + methodName\"")
              .formatted(((Class<?>) locked.source()).getName()));
    }
    return "'" + locked.defaultKey().replace("'", "''") + "'";
  }

  /** Returns the period of a call that begins now; null if there is none to claim. */
  public Schedule.@Nullable Period tick() {
    return schedule == null ? null : schedule.get().tick();
  }

  /**
   * Returns whether this call takes the lock.
   *
   * @throws LockKeyException if the condition gives neither true nor false
   */
  public boolean applies(Object target, Object[] args) {
    return condition == null || condition.holds(target, args);
  }

  /**
   * Returns this call's keys as evaluated: not sorted, and perhaps repeated, blank or none.
   *
   * @throws LockKeyException if evaluation fails, or a part is null or has no stable text
   */
  public List<String> keys(Object target, Object[] args) {
    return key.keys(target, args);
  }

  /** Returns in words what the call does when this lock is busy. */
  public String busyOutcome() {
    if (busyAnswer == null) {
      return "fails";
    }
    return annotation.fallback().isBlank()
        ? "is skipped"
        : "falls back to " + annotation.fallback().strip();
  }

  /** Returns the call's result when its lock is busy, or throws the exception if it has none. */
  public @Nullable Object whenBusy(
      Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy)
      throws Throwable {
    if (busyAnswer == null) {
      throw busy.get();
    }
    return busyAnswer.answer(target, proxy, args, busy);
  }
}
