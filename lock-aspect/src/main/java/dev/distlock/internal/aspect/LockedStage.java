package dev.distlock.internal.aspect;

import dev.distlock.internal.Futures;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.LockedCall;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a lock until a future completes.
 *
 * @param copy is the caller's, and completes after the release
 */
record LockedStage(CallFactory calls, LockedCall call, CompletableFuture<@Nullable Object> copy) {

  /** Returns the copy. Cancelling it leaves work and lock alone. */
  CompletableFuture<@Nullable Object> follow(CompletionStage<?> work) {
    call.holder.leftThread();
    work.whenComplete(this::release);
    call.losses.arm(() -> calls.callbacks().execute(this::failEarly));
    return copy;
  }

  private void release(@Nullable Object value, @Nullable Throwable wrapped) {
    Throwable failure = wrapped == null ? null : Futures.cause(wrapped);
    calls.offTheEngine(call.release(failure)).thenRun(() -> end(value, call.verdict(failure)));
  }

  private void end(@Nullable Object value, @Nullable Throwable verdict) {
    if (verdict == null) {
      copy.complete(value);
    } else {
      copy.completeExceptionally(verdict);
    }
  }

  private void failEarly() {
    if (call.isRunning()) {
      copy.completeExceptionally(call.cutShort());
    }
  }
}
