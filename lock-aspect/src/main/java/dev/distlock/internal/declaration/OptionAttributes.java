package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.Text;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** Turns the annotation's durations, mode and permits into {@link LockOptions}. */
final class OptionAttributes {

  private final Placeholders placeholders;

  OptionAttributes(Placeholders placeholders) {
    this.placeholders = placeholders;
  }

  LockOptions read(DistributedLock lock) {
    Mistakes mistakes = new Mistakes();
    if (!lock.minHoldOnFailure() && lock.minHoldTime().strip().matches("0?")) {
      mistakes.add(
          new DeclarationMistake(
              "minHoldOnFailure = false has no minimum hold to drop",
              "Add a minHoldTime, or remove minHoldOnFailure"));
    }
    List<UnaryOperator<LockOptions>> steps =
        List.of(
            none -> sharing(lock),
            before -> withTime(before, "waitTime", lock.waitTime(), LockOptions::withWaitTime),
            before -> withTime(before, "leaseTime", lock.leaseTime(), LockOptions::withLeaseTime),
            before ->
                withTime(before, "minHoldTime", lock.minHoldTime(), LockOptions::withMinHoldTime),
            before ->
                withTime(before, "maxHoldTime", lock.maxHoldTime(), LockOptions::withMaxHoldTime));
    LockOptions options = LockOptions.defaults();
    for (UnaryOperator<LockOptions> step : steps) {
      try {
        options = step.apply(options);
      } catch (DeclarationMistake mistake) {
        mistakes.add(mistake);
      }
    }
    mistakes.throwIfAny();
    options = options.withUntilTransactionEnds(lock.untilTransactionEnds());
    // An explicit true cannot be told from the default, so only false overrides the property.
    return lock.freshReads() ? options : options.withFreshReads(false);
  }

  /** An attribute that comes out blank leaves the options as they are. */
  private LockOptions withTime(
      LockOptions options,
      String attribute,
      String written,
      BiFunction<LockOptions, Duration, LockOptions> setter) {
    String text = placeholders.resolve(attribute, written);
    try {
      return text.isEmpty() ? options : setter.apply(options, Durations.parse(text));
    } catch (IllegalArgumentException refused) {
      throw new DeclarationMistake(
          attribute + " " + Text.quote(text) + " is refused", String.valueOf(refused.getMessage()));
    }
  }

  private LockOptions sharing(DistributedLock lock) {
    LockOptions defaults = LockOptions.defaults();
    if (lock.permits().isBlank()) {
      return lock.mode() == LockMode.SHARED ? defaults.shared() : defaults;
    }
    if (lock.mode() != LockMode.SHARED) {
      throw new DeclarationMistake(
          "it has permits, but an exclusive lock has one holder",
          "Add mode = LockMode.SHARED, or remove permits");
    }
    // A placeholder that comes out empty is refused, since it must not lift the limit.
    String permits = placeholders.resolve("permits", lock.permits());
    try {
      return defaults.shared(Integer.parseInt(permits));
    } catch (IllegalArgumentException refused) {
      throw new DeclarationMistake(
          "permits " + Text.quote(permits) + " is not a whole number of 1 or more",
          "Write the most holders at a time, such as 3, or remove permits for no limit");
    }
  }
}
