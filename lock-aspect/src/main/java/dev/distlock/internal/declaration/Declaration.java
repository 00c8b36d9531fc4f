package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockKeyException;
import dev.distlock.LockOptions;
import dev.distlock.internal.expression.LockExpression;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One annotation of a method, parsed and checked. {@link DeclarationParser} makes it. */
public final class Declaration {

  private final String name;
  private final DistributedLock annotation;
  private final LockOptions options;
  private final ResultKind resultKind;
  private final Scheduling scheduling;
  private final LockExpression key;
  private final @Nullable LockExpression condition;
  private final BusyAnswer busyAnswer;
  private final @Nullable Declaration next;

  Declaration(
      String name,
      DistributedLock annotation,
      LockOptions options,
      ResultKind resultKind,
      Scheduling scheduling,
      LockExpression key,
      @Nullable LockExpression condition,
      BusyAnswer busyAnswer,
      @Nullable Declaration next) {
    this.name = name;
    this.annotation = annotation;
    this.options = options;
    this.resultKind = resultKind;
    this.scheduling = scheduling;
    this.key = key;
    this.condition = condition;
    this.busyAnswer = busyAnswer;
    this.next = next;
  }

  /** Returns the target class and method name, which is also Spring's name for its transaction. */
  public String name() {
    return name;
  }

  public DistributedLock annotation() {
    return annotation;
  }

  /** Returns the options. Those that have a property are empty unless the annotation gives them. */
  public LockOptions options() {
    return options;
  }

  public ResultKind resultKind() {
    return resultKind;
  }

  /** Returns whether the method has a {@code @Scheduled}. */
  public boolean isScheduled() {
    return scheduling.isScheduled();
  }

  public LockExpression key() {
    return key;
  }

  /** Returns the condition, or null if the annotation has none. */
  public @Nullable LockExpression condition() {
    return condition;
  }

  /** Returns the annotation that is written after this one on the same method, or null. */
  public @Nullable Declaration next() {
    return next;
  }

  /**
   * Returns the period of a call that begins now, or null if the call need not take one. Each
   * answer counts as a tick of the method, so ask once for all of its annotations.
   */
  public @Nullable Period tick(Object target) {
    return scheduling.tick(target);
  }

  /** Reports a tick that had its period, and skips since it could not get past a different job. */
  public void keptOutByAnotherJob(String busyKey) {
    if (scheduling instanceof Job job) {
      job.keptOutByAnotherJob(busyKey);
    }
  }

  /**
   * Returns whether this call takes the lock.
   *
   * @throws LockKeyException if the condition gives neither true nor false
   */
  public boolean applies(Object target, Object[] args) {
    return condition == null || condition.isTrue(target, args);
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
    return busyAnswer.outcome();
  }

  /** Returns the call's result when its lock is busy, or throws the exception if it has none. */
  public @Nullable Object whenBusy(
      Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy)
      throws Throwable {
    return busyAnswer.answer(target, proxy, args, busy);
  }
}
