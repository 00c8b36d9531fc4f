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

  /** Who takes up each key's permits: its holders, and former holders that rest. */
  private final Map<String, List<Owner>> occupants = new HashMap<>();

  private final Map<Owner, Rest> rests = new HashMap<>();
  private final Set<String> madeBusy = new HashSet<>();
  private boolean madeUnavailable;
  private volatile @Nullable StoreListener listener;
  private long fence = MILLISECONDS.toMicros(System.currentTimeMillis());

  /** What remains of a minimum hold. */
  private record Rest(long until, Clock.Alarm end) {}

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
    if (!holds(owner)) {
      List<Owner> others = occupants.computeIfAbsent(owner.key(), key -> new ArrayList<>(1));
      for (Owner other : others) {
        if (others.size() >= Math.min(other.spec().permits(), owner.spec().permits())) {
          return completedFuture(Answer.busy(holds(other) ? "this process" : Answer.RESTING));
        }
      }
      others.add(owner);
    }
    return completedFuture(Answer.won(++fence));
  }

  @Override
  public synchronized CompletableFuture<Boolean> renew(Owner owner, long millis, boolean urgent) {
    return completedFuture(holds(owner));
  }

  @Override
  public synchronized CompletableFuture<Boolean> release(
      Owner owner, long keepMillis, boolean barLateAsks) {
    boolean held = holds(owner);
    if (held && keepMillis > 0) {
      long until = clock.now() + MILLISECONDS.toNanos(keepMillis);
      rests.put(owner, new Rest(until, clock.at(until, () -> remove(owner))));
    } else if (held) {
      remove(owner);
    }
    return completedFuture(held);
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
    return completedFuture(Optional.ofNullable(occupants.get(key)).map(this::describe));
  }

  @Override
  public synchronized CompletableFuture<Boolean> evict(String key) {
    return completedFuture(occupants.remove(key) != null);
  }

  @Override
  public synchronized void close() {
    rests.values().forEach(rest -> rest.end().cancel());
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
      owners = occupants.getOrDefault(key, List.of()).stream().filter(this::holds).toList();
      occupants.remove(key);
    }
    // Outside the monitor: the engine calls this store while it holds a key's mutex.
    owners.forEach(requireNonNull(listener)::revoked);
    return !owners.isEmpty();
  }

  /** Ends every pretence and what remains of minimum holds. Holders keep their keys. */
  public synchronized void reset() {
    madeBusy.clear();
    madeUnavailable = false;
    List.copyOf(rests.keySet()).forEach(this::remove);
  }

  private static <T> CompletableFuture<T> unavailable() {
    return failedFuture(
        new StoreFault(StoreFault.Kind.PERMANENT, "TestLocks.makeUnavailable() was called", null));
  }

  private boolean holds(Owner owner) {
    return !rests.containsKey(owner)
        && occupants.getOrDefault(owner.key(), List.of()).contains(owner);
  }

  private synchronized void remove(Owner owner) {
    Optional.ofNullable(rests.remove(owner)).ifPresent(rest -> rest.end().cancel());
    List<Owner> others = occupants.get(owner.key());
    if (others != null && others.remove(owner) && others.isEmpty()) {
      occupants.remove(owner.key());
    }
  }

  private KeyStatus describe(List<Owner> owners) {
    String node = ManagementFactory.getRuntimeMXBean().getName() + ":local:";
    List<String> holders =
        owners.stream().filter(this::holds).limit(100).map(owner -> node + owner.id()).toList();
    long millis = owners.stream().mapToLong(this::millisLeft).reduce(0, Math::max);
    return new KeyStatus(owners.get(0).spec().shared(), holders, millis, 0);
  }

  private long millisLeft(Owner owner) {
    Rest rest = rests.get(owner);
    return rest == null
        ? owner.spec().initialMillis()
        : NANOSECONDS.toMillis(rest.until() - clock.now());
  }
}
