package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.expression.ConditionExpression;
import dev.distlock.internal.expression.DeclarationMistake;
import dev.distlock.internal.expression.KeyExpression;
import dev.distlock.internal.expression.LockExpressionParser;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One annotation of a method, parsed and checked. The first leads to the others. Immutable. */
public final class Declaration {

  private final String name;
  private final LockOptions options;
  private final boolean interruptOnLoss;
  private final ResultKind resultKind;
  private final KeyExpression key;
  private final @Nullable ConditionExpression condition;
  private final @Nullable BusyAnswer busyAnswer;
  private final String fallback;
  private final @Nullable Declaration next;

  Declaration(
      String name,
      LockedMethod locked,
      Placeholders placeholders,
      LockExpressionParser expressions) {
    DistributedLock lock = locked.annotation();
    this.name = name;
    this.resultKind = ReturnTypes.kindOf(locked);
    this.options = OptionAttributes.read(lock, placeholders);
    this.interruptOnLoss = lock.interruptOnLoss();
    this.key =
        lock.key().isEmpty()
            ? defaultKey(locked)
            : expressions.key(placeholders.resolve("key", lock.key()), locked.variables());
    String test = placeholders.resolve("condition", lock.condition());
    this.condition = test.isEmpty() ? null : expressions.condition(test, locked.variables());
    this.busyAnswer = BusyAnswer.of(locked, resultKind);
    this.fallback = lock.fallback().strip();
    LockedMethod later = locked.next();
    this.next = later == null ? null : new Declaration(name, later, placeholders, expressions);
  }

  private static KeyExpression defaultKey(LockedMethod locked) {
    if (locked.declaredOnType()) {
      throw new DeclarationMistake(
          "the annotation is on a type and has no key, so each method would have a lock of its own",
          ("For one lock on all the methods, write key = \"'%s'\". For a lock per method, write"
                  + " key = \"method.declaringClass.name + '.' + methodName\"")
              .formatted(((Class<?>) locked.source()).getName()));
    }
    return KeyExpression.constant(locked.defaultKey(), locked.variables());
  }

  /**
   * Returns whether a call of this method is sure to have the other's locks already. Each list
   * names a call's arguments, with equal text for equal values.
   */
  public boolean covers(List<String> arguments, Declaration other, List<String> otherArguments) {
    return other
        .all()
        .allMatch(
            needed -> all().anyMatch(held -> held.includes(arguments, needed, otherArguments)));
  }

  private Stream<Declaration> all() {
    return Stream.iterate(this, Objects::nonNull, Declaration::next);
  }

  private boolean includes(List<String> arguments, Declaration other, List<String> otherArguments) {
    return (options.mode() == LockMode.EXCLUSIVE || other.options.mode() == LockMode.SHARED)
        && key.forms(arguments).containsAll(other.key.forms(otherArguments))
        && (condition == null
            || (other.condition != null
                && condition.form(arguments).equals(other.condition.form(otherArguments))));
  }

  /** Returns the annotation that is written after this one on the same method. */
  public @Nullable Declaration next() {
    return next;
  }

  /** Returns the target class and method name, which is also Spring's name for its transaction. */
  public String name() {
    return name;
  }

  /** Returns the options; those with a property are empty unless the annotation gives them. */
  public LockOptions options() {
    return options;
  }

  /** Returns {@link DistributedLock#interruptOnLoss}. */
  public boolean interruptOnLoss() {
    return interruptOnLoss;
  }

  /** Returns how the end of the method's work is seen. */
  public ResultKind resultKind() {
    return resultKind;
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
    return fallback.isEmpty() ? "is skipped" : "falls back to " + fallback;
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
