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
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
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

  /** Parses the method's annotation at a position, and those after it. */
  static Declaration parse(String name, LockedMethod locked, int position, Attributes attributes) {
    DistributedLock lock = locked.annotations().get(position);
    boolean isLast = position == locked.annotations().size() - 1;
    ResultKind kind = ReturnTypes.kindOf(locked);
    var expressions = new LockExpressionParser(locked.variables(), attributes.beans());
    String key = lock.key().isEmpty() ? defaultKey(locked) : lock.key();
    Set<Scheduled> schedules =
        getMergedRepeatableAnnotations(locked.method(), Scheduled.class, Schedules.class);
    return new Declaration(
        name,
        lock,
        new OptionAttributes(lock, attributes).read(),
        kind,
        !schedules.isEmpty(),
        lock.oncePerPeriod() ? schedule(lock, schedules, attributes.beans()) : null,
        attributes.read("key", key, expressions::key).orElseThrow(Declaration::blankKey),
        attributes.read("condition", lock.condition(), expressions::condition).orElse(null),
        BusyAnswer.of(lock, locked, kind),
        isLast ? null : parse(name, locked, position + 1, attributes));
  }

  private static DeclarationMistake blankKey() {
    return new DeclarationMistake("its key is blank", "Write one, or remove key for the default");
  }

  /** It is read at the first tick, since its values may name beans. */
  private static Supplier<Schedule> schedule(
      DistributedLock lock, Set<Scheduled> schedules, ConfigurableListableBeanFactory beans) {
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
    return SingletonSupplier.of(() -> new Schedule(schedules, beans, started));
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
