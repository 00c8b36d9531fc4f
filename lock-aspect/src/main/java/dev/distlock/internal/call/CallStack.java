package dev.distlock.internal.call;

import dev.distlock.internal.call.ThreadLock.Locking;
import io.micrometer.observation.Observation;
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

  /** The open handles that guard a thread's commits. Any thread may take one out. */
  final ThreadLocal<Set<LockedCall>> handles =
      ThreadLocal.withInitial(ConcurrentHashMap::newKeySet);

  /** What a thread has through {@code asLock}, by key. */
  final ThreadLocal<Map<String, ThreadLock.Entry>> locked = ThreadLocal.withInitial(HashMap::new);

  /** How it came to have them, by the lock's name, latest first. */
  final ThreadLocal<Map<String, Deque<Locking>>> lockings = ThreadLocal.withInitial(HashMap::new);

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
    try {
      Observation hold = call.watch.contextValue();
      return hold == null ? body.run() : call.factory.observer().inScope(hold, body);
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

  /** Returns a copy of the part of {@link #locked} that the requests could re-enter. */
  public Map<String, LockedCall> threadLocksAmong(List<LockRequest> requests) {
    return locked.get().isEmpty()
        ? Map.of()
        : LockRequest.union(requests, LockRequest::keys).stream()
            .map(locked.get()::get)
            .filter(Objects::nonNull)
            .collect(Collectors.toMap(entry -> entry.call.keys.get(0), entry -> entry.call));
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
