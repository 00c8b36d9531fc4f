package dev.distlock.internal.call;

import org.jspecify.annotations.Nullable;

/** How a call ends for its caller. */
public sealed interface Verdict permits Verdict.Success, Verdict.Failure, BusyKey {

  /** The body's result goes to the caller. */
  record Success() implements Verdict {}

  /** The caller gets this exception: the body's own, a loss, or a lock that was unavailable. */
  record Failure(Throwable exception) implements Verdict {}

  static Verdict of(@Nullable Throwable failure) {
    return failure == null ? new Success() : new Failure(failure);
  }
}
