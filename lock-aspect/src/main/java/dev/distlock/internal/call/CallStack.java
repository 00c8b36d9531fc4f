package dev.distlock.internal.call;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Knows the locks that the code on each thread relies on. */
@SuppressWarnings("ThreadLocalUsage") // one for each application context
public final class CallStack {

  /** The work of a locked method. */
  public interface Body {
    @Nullable Object run() throws Throwable;
  }

  private final ThreadLocal<@Nullable LockedCall> innermost = new ThreadLocal<>();
  private final ThreadLocal<@Nullable LockedCall> aroundUnlocked = new ThreadLocal<>();
  private final ThreadLocal<@Nullable LockedCall> publisher = new ThreadLocal<>();
  private final ThreadLocal<@Nullable Set<LockedCall>> handles = new ThreadLocal<>();
  private final ThreadLocal<Map<String, ThreadLock.Entry>> threadLocks =
      ThreadLocal.withInitial(HashMap::new);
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

  /** Returns what this thread has through {@code asLock}, by key, for this thread to change. */
  Map<String, ThreadLock.Entry> threadLocks() {
    return threadLocks.get();
  }

  /** Returns how it came to have them, latest first. */
  Deque<ThreadLock.Locking> lockings() {
    return lockings.get();
  }

  /** Returns a copy of the part of {@link #threadLocks} that the requests could re-enter. */
  Map<String, LockedCall> threadLocksAmong(List<LockRequest> requests) {
    Map<String, ThreadLock.Entry> locked = threadLocks();
    return locked.isEmpty()
        ? Map.of()
        : LockRequest.keysOf(requests).stream()
            .map(locked::get)
            .filter(Objects::nonNull)
            .collect(Collectors.toMap(entry -> entry.call.keys.get(0), entry -> entry.call));
  }

  /** Lets a handle guard this thread's commits. Returns what ends that, from any thread. */
  Runnable guardThread(LockedCall handle) {
    Set<LockedCall> present = handles.get();
    Set<LockedCall> open = present != null ? present : ConcurrentHashMap.newKeySet();
    handles.set(open);
    open.add(handle);
    return () -> open.remove(handle);
  }

  /** Returns the calls whose locks a commit on this thread needs, innermost method first. */
  public Set<LockedCall> guardingCommits() {
    Set<LockedCall> calls = new LinkedHashSet<>();
    addWithCallers(current(), calls);
    addWithCallers(publisher.get(), calls);
    Set<LockedCall> open = handles.get();
    if (open != null) {
      calls.addAll(open);
    }
    return calls;
  }

  /** Also after a cancel, which does not stop the code on this thread. */
  private static void addWithCallers(@Nullable LockedCall innermost, Set<LockedCall> calls) {
    for (LockedCall call = innermost; call != null; call = call.parent) {
      if (call.hasKeys()) {
        calls.add(call);
      }
    }
  }
}
