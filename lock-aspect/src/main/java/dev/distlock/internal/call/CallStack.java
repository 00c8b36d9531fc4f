package dev.distlock.internal.call;

import org.jspecify.annotations.Nullable;

/** Knows the innermost locked method on each thread's stack. */
public final class CallStack {

  /** The work of a locked method. */
  public interface Body {
    @Nullable Object run() throws Throwable;
  }

  @SuppressWarnings("ThreadLocalUsage") // one for each application context
  private final ThreadLocal<@Nullable LockedCall> innermost = new ThreadLocal<>();

  public @Nullable LockedCall current() {
    return innermost.get();
  }

  public @Nullable Object run(LockedCall call, Body body) throws Throwable {
    LockedCall outer = innermost.get();
    innermost.set(call);
    Runnable leaveThread = call.watch.enterThread();
    try {
      return body.run();
    } finally {
      leaveThread.run();
      innermost.set(outer);
    }
  }
}
