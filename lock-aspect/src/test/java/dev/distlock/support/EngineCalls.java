package dev.distlock.support;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.KeyRequest;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.LeaseSpec;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Lets a test that calls the engine directly treat a request as one future. */
public final class EngineCalls {

  private EngineCalls() {}

  /** Cancelling the future withdraws the request. */
  public static CompletableFuture<List<Hold>> acquire(
      LockEngine engine, List<String> keys, LeaseSpec spec, long waitNanos) {
    KeyRequest request = engine.request(keys, spec, waitNanos);
    CompletableFuture<List<Hold>> answer = request.answer();
    answer.whenComplete(
        (holds, failure) -> {
          if (answer.isCancelled()) {
            request.withdraw();
          }
        });
    return answer;
  }
}
