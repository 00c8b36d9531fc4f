package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** Turns the annotation's durations, mode and permits into {@link LockOptions}. */
record OptionAttributes(DistributedLock lock, Attributes attributes) {

  LockOptions read() {
    if (!lock.minHoldOnFailure() && lock.minHoldTime().strip().matches("0?")) {
      throw new DeclarationMistake(
          "minHoldOnFailure = false has no minimum hold to drop",
          "Add a minHoldTime, or remove minHoldOnFailure");
    }
    LockOptions options = sharing().withUntilTransactionEnds(lock.untilTransactionEnds());
    options = time("waitTime", lock.waitTime(), options::withWaitTime).orElse(options);
    options = time("leaseTime", lock.leaseTime(), options::withLeaseTime).orElse(options);
    options = time("minHoldTime", lock.minHoldTime(), options::withMinHoldTime).orElse(options);
    options = time("maxHoldTime", lock.maxHoldTime(), options::withMaxHoldTime).orElse(options);
    // An explicit true cannot be told from the default, so only false overrides the property.
    return lock.freshReads() ? options : options.withFreshReads(false);
  }

  private Optional<LockOptions> time(
      String attribute, String written, Function<Duration, LockOptions> setter) {
    return attributes.read(attribute, written, setter.compose(Durations::parse));
  }

  private LockOptions sharing() {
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
    String permits = attributes.resolve("permits", lock.permits());
    try {
      return defaults.shared(Integer.parseInt(permits));
    } catch (IllegalArgumentException refused) {
      throw new DeclarationMistake(
          "permits " + Text.quote(permits) + " is not a whole number of 1 or more",
          "Write the most holders at a time, such as 3, or remove permits for no limit");
    }
  }
}
