package dev.distlock.internal.engine;

import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.LeaseSpec;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One caller's request for one key, and the future that it waits on. */
final class Waiter implements KeyRequest {

  final LeaseSpec spec;
  final long arrivedAt;

  /** From this instant, the sight of a holder ends the wait. */
  final long waitUntil;

  /** At this instant the wait ends, whatever is known. A shutdown brings it forward. */
  long giveUpAt;

  private final CompletableFuture<List<Hold>> answer = new CompletableFuture<>();
  volatile @Nullable KeyQueue queue;
  volatile @Nullable Hold hold;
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

  @Override
  public CompletableFuture<List<Hold>> answer() {
    return answer;
  }

  @Override
  public CompletableFuture<?> withdraw() {
    return withdraw(new CancellationException());
  }

  CompletableFuture<?> withdraw(Throwable cause) {
    answer.completeExceptionally(cause);
    KeyQueue joined = queue;
    if (joined != null) {
      joined.run(() -> joined.withdraw(this));
    }
    Hold won = hold;
    return won == null ? Hold.DONE : won.abandon();
  }
}
