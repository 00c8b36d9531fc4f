package dev.distlock.internal.aspect;

import org.jspecify.annotations.Nullable;

/** Knows the innermost locked method on each thread's stack, and the thread's transaction. */
public final class CallStack {

  /** The work of a locked method. */
  interface Body {
    @Nullable Object run() throws Throwable;
  }

  final ThreadTransaction transaction = new ThreadTransaction();

  @SuppressWarnings("ThreadLocalUsage") // one for each application context
  private final ThreadLocal<@Nullable LockScope> innermost = new ThreadLocal<>();

  @Nullable LockScope current() {
    return innermost.get();
  }

  @Nullable Object run(LockScope scope, Body body) throws Throwable {
    LockScope outer = innermost.get();
    innermost.set(scope);
    Runnable leaveThread = scope.watch.enterThread();
    try {
      return body.run();
    } finally {
      leaveThread.run();
      innermost.set(outer);
    }
  }
}
