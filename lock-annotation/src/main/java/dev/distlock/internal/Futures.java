package dev.distlock.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Reads futures that are done. To wait for one, see {@link Waits}. */
public final class Futures {

  private Futures() {}

  /** Returns the value, or throws as {@link CompletableFuture#join} does. */
  public static <T> T valueOf(CompletableFuture<T> done) {
    if (!done.isDone()) {
      throw new IllegalStateException("The future is not done");
    }
    return done.getNow(null);
  }

  /** Returns the {@link #cause} of the future's failure; null unless it has failed. */
  public static @Nullable Throwable failureOf(CompletableFuture<?> future) {
    return future.isCompletedExceptionally()
        ? cause(valueOf(future.handle((value, failure) -> failure)))
        : null;
  }

  /** Returns what a future failed with, without the wrapper that it may have added. */
  public static Throwable cause(Throwable failure) {
    boolean wrapped =
        failure instanceof CompletionException || failure instanceof ExecutionException;
    return wrapped && failure.getCause() != null ? cause(failure.getCause()) : failure;
  }
}
