package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.Text;
import java.time.Duration;
import java.util.function.BiFunction;

/** Turns the annotation's durations, mode and permits into {@link LockOptions}. */
final class OptionAttributes {

  private final Placeholders placeholders;
  private LockOptions options = LockOptions.defaults();

  private OptionAttributes(Placeholders placeholders) {
    this.placeholders = placeholders;
  }

  static LockOptions read(DistributedLock lock, Placeholders placeholders) {
    OptionAttributes attributes = new OptionAttributes(placeholders);
    attributes.duration("waitTime", lock.waitTime(), LockOptions::withWaitTime);
    attributes.duration("leaseTime", lock.leaseTime(), LockOptions::withLeaseTime);
    attributes.duration("minHoldTime", lock.minHoldTime(), LockOptions::withMinHoldTime);
    attributes.duration("maxHoldTime", lock.maxHoldTime(), LockOptions::withMaxHoldTime);
    if (!lock.minHoldOnFailure() && lock.minHoldTime().strip().matches("0?")) {
      throw new DeclarationMistake(
          "minHoldOnFailure = false has no minimum hold to drop",
          "Add a minHoldTime, or remove minHoldOnFailure");
    }
    attributes.sharing(lock.mode(), lock.permits());
    LockOptions options = attributes.options.withUntilTransactionEnds(lock.untilTransactionEnds());
    // An explicit true cannot be told from the default, so only false overrides the property.
    return lock.freshReads() ? options : options.withFreshReads(false);
  }

  private void duration(
      String attribute, String written, BiFunction<LockOptions, Duration, LockOptions> setter) {
    String text = placeholders.resolve(attribute, written);
    if (text.isEmpty()) {
      return;
    }
    try {
      options = setter.apply(options, Durations.parse(text));
    } catch (IllegalArgumentException refused) {
      throw new DeclarationMistake(
          attribute + " " + Text.quote(text) + " is refused", String.valueOf(refused.getMessage()));
    }
  }

  private void sharing(LockMode mode, String written) {
    if (mode != LockMode.SHARED) {
      if (!written.isBlank()) {
        throw new DeclarationMistake(
            "it has permits, but an exclusive lock has one holder",
            "Add mode = LockMode.SHARED, or remove permits");
      }
      return;
    }
    String permits = placeholders.resolve("permits", written);
    try {
      // A placeholder that comes out empty must not lift the limit.
      options = written.isBlank() ? options.shared() : options.shared(Integer.parseInt(permits));
    } catch (IllegalArgumentException refused) {
      throw new DeclarationMistake(
          "permits " + Text.quote(permits) + " is not a whole number of 1 or more",
          "Write the most holders at a time, such as 3, or remove permits for no limit");
    }
  }
}
