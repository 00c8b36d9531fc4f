package dev.distlock.internal.call;

import dev.distlock.internal.engine.Refusal;
import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One of the {@link ChildCalls}, which its child's shutdown can refuse or take the keys from. */
final class ChildCall {

  private final LockedCall call;
  private final long askedAt = System.nanoTime();

  /** Ends as the call's wait for its keys does, unless it is refused first. */
  private final CompletableFuture<?> answer = new CompletableFuture<>();

  ChildCall(LockedCall call) {
    this.call = call;
  }

  /** A call that is refused already does not ask, or another node could find its key busy. */
  CompletableFuture<?> ask(Supplier<CompletableFuture<?>> acquisition) {
    if (!answer.isDone()) {
      acquisition.get().handle((won, failure) -> settle(failure));
    }
    return answer;
  }

  private boolean settle(@Nullable Throwable failure) {
    return failure == null ? answer.complete(null) : answer.completeExceptionally(failure);
  }

  /** This changes nothing for a call that has its keys. */
  void refuse() {
    settle(Refusal.shuttingDown(call.keys().get(0)));
  }

  void refuseAfter(Duration delay, Clock clock) {
    Clock.Alarm alarm = clock.after(delay.toNanos(), this::refuse);
    answer.whenComplete((won, failure) -> alarm.cancel());
  }

  boolean isWaiting() {
    return !answer.isDone();
  }

  /** Returns what is left of the longest {@code waitTime} among the call's requests. */
  Duration waitLeft() {
    long longest = call.requests().stream().mapToLong(LockRequest::waitNanos).max().orElseThrow();
    return Duration.ofNanos(Math.max(0, longest - (System.nanoTime() - askedAt)));
  }

  boolean isTick() {
    return call.requests().get(0).tick() != null;
  }

  /** Completes when the call has finished, and no transaction keeps a key that it took. */
  CompletableFuture<?> over() {
    return call.finished().thenCompose(done -> KeyInUse.forAll(call.taken(), KeyInUse::unused));
  }

  boolean dependsOn(Predicate<Thread> threads) {
    return call.holder().dependsOn(threads);
  }

  /**
   * A key that the call has only re-entered is the parent's, and is left alone. So is one that only
   * a transaction still keeps, since that transaction may be the parent's too.
   */
  void loseKeys() {
    if (!call.finished().isDone()) {
      call.taken().forEach(KeyInUse::loseAtShutdown);
    }
  }
}
