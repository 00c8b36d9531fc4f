package dev.distlock.internal.declaration;

/** What tells the library that a locked method's work has ended. Its return type decides. */
public enum ResultKind {
  /** The work is over when the method returns. */
  VALUE,

  /** A {@code CompletionStage} or {@code CompletableFuture}. */
  STAGE,

  /** A plain {@code Future} from an {@code @Async} method. */
  ASYNC_FUTURE,

  /** A {@code Mono}. */
  MONO,

  /** A {@code Flux} or {@code Publisher}. */
  FLUX,

  /** A Kotlin suspend function, which Spring's proxy runs as a {@code Mono}. */
  SUSPEND,

  /** A Kotlin {@code Flow}. */
  FLOW;

  /** Returns whether the work is over at the method's {@code return} statement. */
  public boolean endsOnReturn() {
    return this == VALUE || this == SUSPEND;
  }

  /** Returns whether the library runs the work as a publisher. */
  public boolean isSubscribed() {
    return this == MONO || this == FLUX || isCoroutine();
  }

  /** Returns whether the work runs in a Kotlin coroutine. */
  public boolean isCoroutine() {
    return this == SUSPEND || this == FLOW;
  }
}
