package dev.distlock.internal.call;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Role;

/** Knows the locks that the code on each thread relies on. */
@SuppressWarnings("ThreadLocalUsage") // one for each application context
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
public final class CallStack {

  /** The work of a locked method. */
  public interface Body {
    @Nullable Object run() throws Throwable;
  }

  private final ThreadLocal<@Nullable LockedCall> innermost = new ThreadLocal<>();
  private final ThreadLocal<@Nullable LockedCall> aroundUnlocked = new ThreadLocal<>();
  private final ThreadLocal<@Nullable LockedCall> publisher = new ThreadLocal<>();
  private final ThreadLocal<Set<LockedCall>> handles =
      ThreadLocal.withInitial(ConcurrentHashMap::newKeySet);
  private final ThreadLocal<Deque<ThreadLock.Locking>> lockings =
      ThreadLocal.withInitial(ArrayDeque::new);

  /** Returns the innermost call that took a lock. */
  public @Nullable LockedCall current() {
    return innermost.get();
  }

  /** Returns the call of the innermost annotated method; null if that method took no lock. */
  public @Nullable LockedCall ofInnermostMethod() {
    LockedCall call = innermost.get();
    return call == null || call.equals(aroundUnlocked.get()) ? null : call;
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

  /** Runs an annotated method whose condition is false, or its fallback. */
  public @Nullable Object runUnlocked(Body body) throws Throwable {
    LockedCall outer = aroundUnlocked.get();
    aroundUnlocked.set(innermost.get());
    try {
      return body.run();
    } finally {
      aroundUnlocked.set(outer);
    }
  }

  /** Says which locked publisher's code, if any, this thread runs. Returns what ends that. */
  public Runnable enterPublisher(@Nullable LockedCall call) {
    LockedCall before = publisher.get();
    publisher.set(call);
    return () -> publisher.set(before);
  }

  /** Returns what this thread has through {@code asLock}, latest first, for it to change. */
  Deque<ThreadLock.Locking> lockings() {
    return lockings.get();
  }

  /** Returns, by key, those of the {@link #lockings} that the requests could re-enter. */
  Map<String, LockedCall> threadLocksAmong(List<LockRequest> requests) {
    Map<String, LockedCall> found = new HashMap<>();
    for (ThreadLock.Locking each : lockings()) {
      if (LockRequest.firstFor(each.key(), requests).isPresent()) {
        found.put(each.key(), each.call());
      }
    }
    return found;
  }

  /** Lets a handle guard this thread's commits. Returns what ends that, from any thread. */
  Runnable guardThread(LockedCall handle) {
    Set<LockedCall> open = handles.get();
    open.add(handle);
    return () -> open.remove(handle);
  }

  /**
   * Returns the calls whose locks a commit on this thread needs, innermost method first. That
   * includes a cancelled call, since a cancel does not stop the code on this thread.
   */
  public Set<LockedCall> guardingCommits() {
    Set<LockedCall> calls = new LinkedHashSet<>();
    LockedCall.outwardFrom(current()).filter(LockedCall::hasKeys).forEach(calls::add);
    LockedCall.outwardFrom(publisher.get()).filter(LockedCall::hasKeys).forEach(calls::add);
    calls.addAll(handles.get());
    return calls;
  }
}
