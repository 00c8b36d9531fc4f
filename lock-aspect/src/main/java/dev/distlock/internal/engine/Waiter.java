package dev.distlock.internal.engine;

import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.LeaseSpec;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One caller's request for one key, and the future that it waits on. */
final class Waiter extends CompletableFuture<List<Hold>> {

  final LeaseSpec spec;
  final long arrivedAt;

  /** From this instant, the sight of a holder ends the wait. */
  final long waitUntil;

  /** At this instant the wait ends, whatever is known. A shutdown brings it forward. */
  long giveUpAt;

  @Nullable KeyQueue queue;
  Alarm alarm = Alarm.NONE;
  boolean waiting;
  boolean overdue;

  Waiter(LeaseSpec spec, long arrivedAt, long waitUntil, long giveUpAt) {
    this.spec = spec;
    this.arrivedAt = arrivedAt;
    this.waitUntil = waitUntil;
    this.giveUpAt = giveUpAt;
  }

  boolean isPatient() {
    return waitUntil > arrivedAt;
  }

  void serve(Hold hold) {
    if (!complete(List.of(hold))) {
      hold.abandon();
    }
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return withdraw(new CancellationException()) || isCancelled();
  }

  boolean withdraw(Throwable cause) {
    boolean withdrawn = completeExceptionally(cause);
    KeyQueue joined = queue;
    if (withdrawn && joined != null) {
      joined.run(() -> joined.withdraw(this));
    }
    return withdrawn;
  }
}
