package dev.distlock.internal.declaration;

/** How the end of a locked method's work is seen, judged by its declared return type. */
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
  FLUX
}
