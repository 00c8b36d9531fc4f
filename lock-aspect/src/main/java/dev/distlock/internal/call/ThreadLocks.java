package dev.distlock.internal.call;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** What each thread has locked through {@code asLock}. */
@SuppressWarnings("ThreadLocalUsage") // one for each node
final class ThreadLocks {

  /**
   * One {@code lock()} that has not been undone. It remembers its key, because a {@code
   * LockKeyCustomizer} may map the lock's name to another key by the time of the {@code unlock()}.
   */
  private record Locking(ThreadLock lock, ThreadKey key) {}

  private final ThreadLocal<Map<String, ThreadKey>> byKey = ThreadLocal.withInitial(HashMap::new);

  /** By the lock's name, latest first. */
  private final ThreadLocal<Map<String, Deque<Locking>>> lockings =
      ThreadLocal.withInitial(HashMap::new);

  /** Returns the key if this thread has it. */
  Optional<ThreadKey> find(String key) {
    return Optional.ofNullable(byKey.get().get(key));
  }

  /** Returns the calls of this thread's locks that the requests could re-enter, by key. */
  Map<String, LockedCall> among(List<LockRequest> requests) {
    if (byKey.get().isEmpty()) {
      return Map.of();
    }
    return LockRequest.union(requests, LockRequest::keys).stream()
        .flatMap(key -> find(key).stream())
        .collect(Collectors.toUnmodifiableMap(ThreadKey::key, ThreadKey::call));
  }

  void locked(ThreadLock lock, ThreadKey key) {
    key.locked();
    byKey.get().put(key.key(), key);
    lockings
        .get()
        .computeIfAbsent(lock.name(), name -> new ArrayDeque<>(1))
        .push(new Locking(lock, key));
  }

  /** Undoes the latest {@code lock()} of this object, or else of any with the same name. */
  void unlock(ThreadLock lock) {
    Deque<Locking> ofName = lockings.get().get(lock.name());
    if (ofName == null) {
      throw new IllegalMonitorStateException(
          lock
              + " was not locked by this thread. To free a lock from another thread, use a LockHandle");
    }
    Locking undone =
        ofName.stream()
            .filter(each -> lock.equals(each.lock()))
            .findFirst()
            .orElse(ofName.getFirst());
    ofName.remove(undone);
    if (ofName.isEmpty()) {
      lockings.get().remove(lock.name());
    }
    ThreadKey key = undone.key();
    if (key.unlocked()) {
      byKey.get().remove(key.key());
      key.free();
    }
  }
}
