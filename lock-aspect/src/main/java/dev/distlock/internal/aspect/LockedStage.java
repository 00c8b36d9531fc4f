package dev.distlock.internal.aspect;

import dev.distlock.internal.Futures;
import dev.distlock.internal.call.LockedCall;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Keeps a lock until a future completes. */
final class LockedStage {

  private LockedStage() {}

  /** Returns a copy that completes after the release. Cancelling it leaves work and lock alone. */
  static CompletableFuture<@Nullable Object> of(
      CompletionStage<?> work, LockedCall call, Executor callbacks) {
    CompletableFuture<@Nullable Object> copy = new CompletableFuture<>();
    call.holder.runsOn(null);
    work.whenComplete(
        (value, failure) -> {
          if (failure != null) {
            call.failed();
          }
          CompletableFuture<?> released = call.release();
          Runnable finish =
              () -> {
                Throwable verdict = call.verdict(failure == null ? null : Futures.cause(failure));
                if (verdict == null) {
                  copy.complete(value);
                } else {
                  copy.completeExceptionally(verdict);
                }
              };
          released.thenRunAsync(finish, released.isDone() ? Runnable::run : callbacks);
        });
    call.losses.arm(() -> callbacks.execute(() -> failEarly(copy, call)));
    return copy;
  }

  private static void failEarly(CompletableFuture<?> copy, LockedCall call) {
    if (call.isRunning()) {
      copy.completeExceptionally(call.cutShort());
    }
  }
}
