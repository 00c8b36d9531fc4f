package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.WhenBusy;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a call does when its lock is busy. */
sealed interface BusyAnswer permits BusyAnswer.Fail, Skip, Fallback {

  /** Returns the call's result, or throws in its place. */
  @Nullable Object answer(
      Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy)
      throws Throwable;

  /** Returns the words that complete "The call ..." in a log. */
  String outcome();

  static BusyAnswer of(DistributedLock lock, LockedMethod locked, ResultKind kind) {
    if (!lock.fallback().isBlank()) {
      if (lock.whenBusy() == WhenBusy.SKIP) {
        throw new DeclarationMistake(
            "it has both whenBusy = SKIP and a fallback", "Remove one of them");
      }
      return Fallback.of(lock.fallback().strip(), locked);
    }
    if (lock.oncePerPeriod()) {
      return Skip.of("oncePerPeriod", locked, kind);
    }
    return lock.whenBusy() == WhenBusy.SKIP ? Skip.of("whenBusy = SKIP", locked, kind) : new Fail();
  }

  /** Throws the {@link LockBusyException}. */
  record Fail() implements BusyAnswer {
    @Override
    public Object answer(
        Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy) {
      throw busy.get();
    }

    @Override
    public String outcome() {
      return "fails";
    }
  }
}
