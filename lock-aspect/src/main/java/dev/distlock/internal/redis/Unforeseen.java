package dev.distlock.internal.redis;

import dev.distlock.internal.Futures;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Logs exceptions that no code expects. Most of the store runs in the callbacks of futures, where
 * an exception would otherwise vanish.
 */
final class Unforeseen {
  private static final Log LOG = LogFactory.getLog(RedisLockStore.class);

  private final Set<String> reported = ConcurrentHashMap.newKeySet();

  /** A fault may recur at every heartbeat, so only its first time is logged as an error. */
  void log(String activity, Throwable exception) {
    Throwable cause = Futures.cause(exception);
    String message =
        "Unforeseen exception while "
            + activity
            + ". Please report it as a bug of the lock library";
    if (reported.add(activity + " " + cause.getClass().getName())) {
      LOG.error(message, cause);
    } else {
      LOG.debug(message, cause);
    }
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
