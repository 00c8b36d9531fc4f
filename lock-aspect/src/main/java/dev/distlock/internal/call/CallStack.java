package dev.distlock.internal.call;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Role;

/** Knows the locks that the code on each thread relies on. */
@SuppressWarnings("ThreadLocalUsage") // one for each node
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
public final class CallStack {

  /** The work of a locked method. */
  public interface Body {
    @Nullable Object run() throws Throwable;
  }

  /** The innermost call that took a lock. It leads to those around it. */
  private final ThreadLocal<@Nullable LockedCall> innermost = new ThreadLocal<>();

  /** The call directly inside which an annotated method is running with no lock of its own. */
  private final ThreadLocal<@Nullable LockedCall> aroundUnlocked = new ThreadLocal<>();

  /** The call of the locked publisher whose code the thread is running. */
  private final ThreadLocal<@Nullable LockedCall> publisher = new ThreadLocal<>();

  /** The open handles that guard the thread's commits. Any thread may take one out. */
  private final ThreadLocal<Set<LockedCall>> handles =
      ThreadLocal.withInitial(ConcurrentHashMap::newKeySet);

  private final ThreadLocks threadLocks = new ThreadLocks();

  ThreadLocks threadLocks() {
    return threadLocks;
  }

  /** Returns the innermost call that took a lock. */
  @Nullable LockedCall current() {
    return innermost.get();
  }

  /** Returns the call of the innermost annotated method; null if that method took no lock. */
  public @Nullable LockedCall ofInnermostMethod() {
    LockedCall call = innermost.get();
    return call == null || call.equals(aroundUnlocked.get()) ? null : call;
  }

  /** Runs the body of a call that has started. */
  public @Nullable Object run(LockedCall call, Body body) throws Throwable {
    LockedCall outer = innermost.get();
    innermost.set(call);
    try {
      return call.observe(body);
    } finally {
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

  /** Has a handle guard this thread's commits. Returns what ends that, on any thread. */
  Runnable guardCommitsWith(LockedCall handle) {
    Set<LockedCall> ofThisThread = handles.get();
    ofThisThread.add(handle);
    return () -> ofThisThread.remove(handle);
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
