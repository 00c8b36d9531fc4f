package dev.distlock.internal.call;

import static java.util.concurrent.CompletableFuture.allOf;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Refusal;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lends each key of a call or a transaction to one of the calls inside it at a time, in arrival
 * order. Futures and publishers would otherwise re-enter side by side.
 */
final class Lender {

  /** The borrowers of one key so far. */
  private static final class Loans {
    static final Loans NONE = new Loans(Hold.DONE, Hold.DONE);

    /** Completes when all of them have finished. */
    private final CompletableFuture<?> all;

    /** Completes when the last that must run alone has finished. */
    private final CompletableFuture<?> sole;

    Loans(CompletableFuture<?> all, CompletableFuture<?> sole) {
      this.all = all;
      this.sole = sole;
    }
  }

  private final Map<String, Loans> loans = new ConcurrentHashMap<>();

  @GuardedBy("this")
  private boolean closed;

  /**
   * Returns a future that completes when the borrower may have the key; empty once closed.
   *
   * @param together whether the borrower may run beside others that say the same
   * @param finished completes when the borrower has finished, or has stopped waiting
   */
  synchronized Optional<CompletableFuture<?>> lend(
      String key, boolean together, CompletableFuture<?> finished) {
    if (closed) {
      return Optional.empty();
    }
    Loans before = loans.getOrDefault(key, Loans.NONE);
    CompletableFuture<?> all = allOf(before.all, finished);
    Loans after = new Loans(all, together ? before.sole : all);
    loans.put(key, after);
    all.thenRun(() -> loans.remove(key, after));
    return Optional.of(together ? before.sole : before.all);
  }

  /** Returns a future that finds the key busy unless the loan begins in time. */
  static CompletableFuture<?> within(CompletableFuture<?> loan, long waitNanos, String key) {
    Refusal busy = Refusal.busy(key, "another call of the same caller");
    if (waitNanos <= 0) {
      return CompletableFuture.failedFuture(busy);
    }
    CompletableFuture<?> inTime = loan.copy().orTimeout(waitNanos, NANOSECONDS);
    return inTime.exceptionallyCompose(late -> CompletableFuture.failedFuture(busy));
  }

  /** Lends no more. The future completes when every borrower has finished. */
  synchronized CompletableFuture<?> close() {
    closed = true;
    return loans.isEmpty()
        ? Hold.DONE
        : allOf(loans.values().stream().map(each -> each.all).toArray(CompletableFuture<?>[]::new));
  }
}
