package dev.distlock.internal.redis;

import dev.distlock.internal.Futures;
import dev.distlock.internal.store.Unforeseen;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Logs exceptions that no code expects. Most of the store runs in the callbacks of futures, where
 * an exception would otherwise vanish.
 */
final class CallbackGuard {
  private static final Log LOG = LogFactory.getLog(RedisLockStore.class);

  private final Set<String> reported = ConcurrentHashMap.newKeySet();

  /** A fault may recur at every heartbeat, so only its first time is logged as an error. */
  void log(String activity, Throwable exception) {
    Throwable cause = Futures.cause(exception);
    if (reported.add(activity + " " + cause.getClass().getName())) {
      Unforeseen.log(activity, cause);
    } else {
      LOG.debug("Failed again while " + activity, cause);
    }
  }

  /** Gives the future's outcome to the callback, and logs what that throws. */
  <T> void whenDone(
      String activity,
      CompletableFuture<T> future,
      BiConsumer<@Nullable T, @Nullable Throwable> callback) {
    future.whenComplete((result, failure) -> run(activity, () -> callback.accept(result, failure)));
  }

  /** Logs the failure of a future that nobody reads, and that should never fail. */
  void watch(String activity, CompletableFuture<?> future) {
    future.whenComplete(
        (result, exception) -> {
          if (exception != null) {
            log(activity, exception);
          }
        });
  }

  /** Runs the step. What it throws is logged, and thrown on. */
  <T> T get(String activity, Supplier<T> step) {
    try {
      return step.get();
    } catch (RuntimeException | Error exception) {
      log(activity, exception);
      throw exception;
    }
  }

  /** As {@link #get}, for a step with no result. */
  void run(String activity, Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | Error exception) {
      log(activity, exception);
      throw exception;
    }
  }
}
