package dev.distlock.internal;

import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** What futures do to exceptions. */
public final class Futures {

  private Futures() {}

  /** Returns what a future failed with, without the wrapper that it may have added. */
  public static Throwable cause(Throwable failure) {
    boolean wrapped =
        failure instanceof CompletionException || failure instanceof ExecutionException;
    return wrapped && failure.getCause() != null ? cause(failure.getCause()) : failure;
  }
}
