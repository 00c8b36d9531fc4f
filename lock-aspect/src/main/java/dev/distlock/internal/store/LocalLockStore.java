package dev.distlock.internal.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps locks in memory, for one engine. It needs no line, as that engine's queue is the only one,
 * and no expiry, as its holders cannot die without it.
 */
public final class LocalLockStore implements LockStore {

  private final Clock clock;
  private final Map<String, List<Entry>> entries = new HashMap<>();
  private final Set<String> madeBusy = new HashSet<>();
  private boolean madeUnavailable;
  private volatile @Nullable StoreListener listener;
  private long fence = MILLISECONDS.toMicros(System.currentTimeMillis());

  /** One holder; or, with no owner, what remains of its minimum hold. */
  private static final class Entry {
    final LeaseSpec spec;
    @Nullable Owner owner;
    long keptUntil;
    Clock.Alarm removal = Clock.Alarm.NONE;

    Entry(Owner owner) {
      this.spec = owner.spec();
      this.owner = owner;
    }
  }

  public LocalLockStore(Clock clock) {
    this.clock = clock;
  }

  @Override
  public synchronized CompletableFuture<Answer> acquire(Owner owner, Ask ask) {
    if (madeUnavailable) {
      return unavailable();
    }
    if (madeBusy.contains(owner.key())) {
      return completedFuture(Answer.busy("TestLocks.makeBusy()"));
    }
    List<Entry> holders = entries.computeIfAbsent(owner.key(), key -> new ArrayList<>(1));
    if (entryOf(owner) == null) {
      for (Entry holder : holders) {
        if (holders.size() >= Math.min(holder.spec.permits(), owner.spec().permits())) {
          return completedFuture(
              Answer.busy(holder.owner == null ? Answer.RESTING : "this process"));
        }
      }
      holders.add(new Entry(owner));
    }
    return completedFuture(Answer.won(++fence));
  }

  @Override
  public synchronized CompletableFuture<Boolean> renew(Owner owner, long millis, boolean urgent) {
    return completedFuture(entryOf(owner) != null);
  }

  @Override
  public synchronized CompletableFuture<Boolean> release(
      Owner owner, long keepMillis, boolean barLateAsks) {
    Entry entry = entryOf(owner);
    if (entry != null && keepMillis > 0) {
      entry.owner = null;
      entry.keptUntil = clock.now() + MILLISECONDS.toNanos(keepMillis);
      entry.removal = clock.at(entry.keptUntil, () -> remove(owner.key(), entry));
    } else if (entry != null) {
      remove(owner.key(), entry);
    }
    return completedFuture(entry != null);
  }

  @Override
  public void listen(StoreListener listener) {
    this.listener = listener;
  }

  @Override
  public boolean announcesGrants() {
    return false;
  }

  @Override
  public synchronized CompletableFuture<Optional<KeyStatus>> inspect(String key) {
    if (madeUnavailable) {
      return unavailable();
    }
    if (madeBusy.contains(key)) {
      return completedFuture(
          Optional.of(new KeyStatus(false, List.of("TestLocks.makeBusy()"), -1, 0)));
    }
    return completedFuture(Optional.ofNullable(entries.get(key)).map(this::describe));
  }

  @Override
  public synchronized CompletableFuture<Boolean> evict(String key) {
    return completedFuture(entries.remove(key) != null);
  }

  @Override
  public synchronized void close() {
    entries.values().forEach(holders -> holders.forEach(entry -> entry.removal.cancel()));
  }

  /** Refuses the key, as if another node had it. */
  public synchronized void makeBusy(String key) {
    madeBusy.add(key);
  }

  /** Fails every ask. */
  public synchronized void makeUnavailable() {
    madeUnavailable = true;
  }

  /** Takes the key from its holders and tells them. Returns whether it had any. */
  public boolean revoke(String key) {
    List<Owner> owners;
    synchronized (this) {
      owners =
          entries.getOrDefault(key, List.of()).stream()
              .map(entry -> entry.owner)
              .filter(Objects::nonNull)
              .toList();
      entries.remove(key);
    }
    // Outside the monitor: the engine calls this store while it holds a key's mutex.
    owners.forEach(requireNonNull(listener)::revoked);
    return !owners.isEmpty();
  }

  /** Ends every pretence and what remains of minimum holds. Holders keep their keys. */
  public synchronized void reset() {
    madeBusy.clear();
    madeUnavailable = false;
    entries.values().forEach(holders -> holders.removeIf(entry -> entry.owner == null));
    entries.values().removeIf(List::isEmpty);
  }

  private static <T> CompletableFuture<T> unavailable() {
    return failedFuture(
        new StoreFault(StoreFault.Kind.PERMANENT, "TestLocks.makeUnavailable() was called", null));
  }

  private @Nullable Entry entryOf(Owner owner) {
    for (Entry entry : entries.getOrDefault(owner.key(), List.of())) {
      if (entry.owner != null && entry.owner.id() == owner.id()) {
        return entry;
      }
    }
    return null;
  }

  private synchronized void remove(String key, Entry entry) {
    List<Entry> holders = entries.get(key);
    if (holders != null && holders.remove(entry) && holders.isEmpty()) {
      entries.remove(key);
    }
  }

  private KeyStatus describe(List<Entry> holders) {
    String node = ManagementFactory.getRuntimeMXBean().getName() + ":local:";
    List<String> owners = new ArrayList<>();
    long millis = 0;
    for (Entry entry : holders) {
      long kept = NANOSECONDS.toMillis(entry.keptUntil - clock.now());
      millis = Math.max(millis, entry.owner == null ? kept : entry.spec.initialMillis());
      if (entry.owner != null && owners.size() < 100) {
        owners.add(node + entry.owner.id());
      }
    }
    return new KeyStatus(holders.get(0).spec.shared(), owners, millis, 0);
  }
}
