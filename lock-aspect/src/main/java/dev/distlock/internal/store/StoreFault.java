package dev.distlock.internal.store;

import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Why a store operation gave no answer. Has no stack trace: an outage makes a great many. */
public final class StoreFault extends RuntimeException {

  private static final long serialVersionUID = 1L;

  /** What the sender may conclude. */
  public enum Kind {
    /** It had no effect and will have none. Worth another try. */
    REFUSED,
    /** As {@link #REFUSED}, and the store has been out of reach for longer than its timeout. */
    OUTAGE,

    /** It may have taken effect, or may yet. Worth another try. */
    IN_DOUBT,
    /** It had no effect, and trying again is no use. */
    PERMANENT
  }

  private final Kind kind;

  public StoreFault(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause, false, false);
    this.kind = kind;
  }

  /** Returns the fault that a future failed with. Anything unforeseen is in doubt. */
  public static StoreFault of(Throwable failure) {
    Throwable cause =
        failure instanceof CompletionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    return cause instanceof StoreFault fault
        ? fault
        : new StoreFault(Kind.IN_DOUBT, cause.toString(), cause);
  }

  public Kind kind() {
    return kind;
  }
}
