package dev.distlock.internal.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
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

  private static final String MADE_BUSY = "TestLocks.makeBusy()";

  /** As {@link KeyStatus#owners} promises. */
  private static final int MAX_OWNERS_SHOWN = 100;

  private final Clock clock;
  private volatile @Nullable StoreListener listener;

  /** Who takes up each key's permits: its holders, and former holders within a minimum hold. */
  @GuardedBy("this")
  private final Map<String, List<Owner>> occupants = new HashMap<>();

  /** The occupants that have released, and stay only for the rest of a minimum hold. */
  @GuardedBy("this")
  private final Map<Owner, Rest> rests = new HashMap<>();

  @GuardedBy("this")
  private final Set<String> madeBusy = new HashSet<>();

  @GuardedBy("this")
  private boolean madeUnavailable;

  /** Starts from the time, as in Redis, so that tokens keep rising after a restart. */
  @GuardedBy("this")
  private long fence = MILLISECONDS.toMicros(System.currentTimeMillis());

  /** What remains of a minimum hold. It removes its owner when it is over. */
  private final class Rest {
    private final long until;
    private final Clock.Alarm removal;

    Rest(Owner owner, long millis) {
      until = clock.now() + MILLISECONDS.toNanos(millis);
      removal = clock.at(until, () -> remove(owner));
    }

    long millisLeft() {
      return NANOSECONDS.toMillis(until - clock.now());
    }

    void cancelRemoval() {
      removal.cancel();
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
      return completedFuture(new Answer.Busy(MADE_BUSY));
    }
    if (!holds(owner)) {
      List<Owner> others = occupants.computeIfAbsent(owner.key(), key -> new ArrayList<>(1));
      for (Owner other : others) {
        if (others.size() >= Math.min(other.spec().permits(), owner.spec().permits())) {
          return completedFuture(new Answer.Busy(holds(other) ? "this process" : Answer.RESTING));
        }
      }
      others.add(owner);
    }
    return completedFuture(new Answer.Won(++fence));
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
      rests.put(owner, new Rest(owner, keepMillis));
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
      return completedFuture(Optional.of(new KeyStatus(false, List.of(MADE_BUSY), -1, 0)));
    }
    return completedFuture(Optional.ofNullable(occupants.get(key)).map(this::describe));
  }

  @Override
  public synchronized CompletableFuture<Boolean> evict(String key) {
    return completedFuture(occupants.remove(key) != null);
  }

  @Override
  public synchronized void close() {
    rests.values().forEach(Rest::cancelRemoval);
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
    // Outside the monitor: the engine goes on to wake callers, and to call this store again.
    owners.forEach(requireNonNull(listener)::revoked);
    return !owners.isEmpty();
  }

  /**
   * Undoes {@link #makeBusy} and {@link #makeUnavailable}, and ends what remains of minimum holds.
   * Holders keep their keys.
   */
  public synchronized void reset() {
    madeBusy.clear();
    madeUnavailable = false;
    List.copyOf(rests.keySet()).forEach(this::remove);
  }

  private static <T> CompletableFuture<T> unavailable() {
    return failedFuture(
        new StoreFault(StoreFault.Kind.PERMANENT, "TestLocks.makeUnavailable() was called", null));
  }

  private synchronized boolean holds(Owner owner) {
    return !rests.containsKey(owner)
        && occupants.getOrDefault(owner.key(), List.of()).contains(owner);
  }

  private synchronized void remove(Owner owner) {
    Optional.ofNullable(rests.remove(owner)).ifPresent(Rest::cancelRemoval);
    List<Owner> others = occupants.get(owner.key());
    if (others != null && others.remove(owner) && others.isEmpty()) {
      occupants.remove(owner.key());
    }
  }

  private KeyStatus describe(List<Owner> owners) {
    String node = ManagementFactory.getRuntimeMXBean().getName() + ":local:";
    List<String> holders =
        owners.stream()
            .filter(this::holds)
            .limit(MAX_OWNERS_SHOWN)
            .map(owner -> node + owner.id())
            .toList();
    long millis = owners.stream().mapToLong(this::millisLeft).reduce(0, Math::max);
    return new KeyStatus(owners.get(0).spec().shared(), holders, millis, 0);
  }

  private synchronized long millisLeft(Owner owner) {
    Rest rest = rests.get(owner);
    return rest == null ? owner.spec().initialMillis() : rest.millisLeft();
  }
}
