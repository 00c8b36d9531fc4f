package dev.distlock.internal.call;

import org.jspecify.annotations.Nullable;

/** Told how each call fares, never on an I/O or timer thread. It must not throw. */
public interface LockObserver {

  LockObserver NONE = (method, parent) -> Watch.NONE;

  /** The Reactor context key under which observations are passed to nested work. */
  String CONTEXT_KEY = "micrometer.observation";

  /**
   * A call begins to acquire.
   *
   * @param parent for a publisher, what its context has under {@link #CONTEXT_KEY}
   */
  Watch start(String method, @Nullable Object parent);

  /** How acquiring ended. */
  enum Outcome {
    ACQUIRED,
    BUSY,
    UNAVAILABLE,
    INTERRUPTED,
    CANCELLED,
    /** A shared holder asked for its own key exclusively. */
    REFUSED
  }

  /** One call. Its methods may be called on different threads. */
  interface Watch {
    Watch NONE = new Watch() {};

    /** Called once. */
    default void waitEnded(Outcome outcome) {}

    /** The body is about to run on this thread. Returns what to run there when it returns. */
    default Runnable enterThread() {
      return () -> {};
    }

    /** Returns what a publisher's body should find under {@link #CONTEXT_KEY}. */
    default @Nullable Object contextValue() {
      return null;
    }

    /** Called once after {@link Outcome#ACQUIRED}, with what the work failed with. */
    default void holdEnded(boolean lost, @Nullable Throwable failure) {}
  }
}
