package dev.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.SlotMap;
import dev.distlock.internal.redis.client.Topology;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Keeps a {@link Shard} for each primary, and sends each operation to its own. */
final class Shards {
  private static final long DISCOVERY_GAP = MILLISECONDS.toNanos(200);

  /**
   * A shard's roll is in the first of its slots by this order, on which all nodes agree. The order
   * is scattered, so that moving a run of slots seldom moves a roll.
   */
  private static final Comparator<Integer> ROLL_ORDER =
      (a, b) -> Integer.compareUnsigned(Integer.reverse(a), Integer.reverse(b));

  final Topology topology;

  /** Completes with the outcome of the first attempt to reach a roll. */
  final CompletableFuture<Boolean> firstContact = new CompletableFuture<>();

  private final StoreParts parts;
  private final Runnable onRecovery;
  private final long startedAt;
  private final LongAdder recoveries = new LongAdder();
  private final StoreFault shuttingDown =
      new StoreFault(Kind.PERMANENT, "the application is shutting down", null);
  private volatile StoreFault noRoute =
      new StoreFault(
          Kind.REFUSED,
          "no Redis server is known to serve it. Check spring.data.redis.*, or your @LockConnectionFactory",
          null);
  private volatile @Nullable Shard[] bySlot;
  private volatile Map<Integer, Shard> byRollSlot = Map.of();
  private volatile boolean closed;

  // Guarded by this.
  private List<SlotMap.Range> ranges = List.of();

  Shards(StoreParts parts, Runnable onRecovery) {
    this.parts = parts;
    this.onRecovery = onRecovery;
    startedAt = parts.clock().now();
    bySlot = new Shard[parts.layout().isSharded() ? ClusterSlotHashUtil.SLOT_COUNT : 1];
    topology =
        new Topology(
            parts.driver(), parts.clock(), parts.settings().attemptTimeout(), this::rearrange);
  }

  /** Keeps asking until the primaries are known, so that the node enrols without a first call. */
  void discover() {
    topology
        .refresh()
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                noRoute = RedisErrors.ofConnect(failure);
                firstContact.completeExceptionally(noRoute);
              }
              rearrange(topology.map());
              if (byRollSlot.isEmpty() && !closed) {
                parts.clock().at(parts.clock().now() + DISCOVERY_GAP, this::discover);
              }
            });
  }

  @Nullable Shard of(int slot) {
    return bySlot[parts.layout().isSharded() ? slot : 0];
  }

  void submit(ScriptOperation operation) {
    Shard shard = of(operation.slot);
    if (closed) {
      operation.completeExceptionally(shuttingDown);
    } else if (shard == null) {
      topology.refresh();
      operation.completeExceptionally(
          byRollSlot.isEmpty() ? parts.asOutageIfLong(noRoute, startedAt) : noRoute);
    } else {
      shard.submit(operation);
    }
  }

  private void rearrange(SlotMap map) {
    List<Runnable> afterwards = new ArrayList<>();
    synchronized (this) {
      if (closed) {
        return;
      }
      if (!map.ranges().equals(ranges)) {
        ranges = map.ranges();
        reassignSlots(map, afterwards);
      }
    }
    afterwards.forEach(Runnable::run);
    byRollSlot.forEach((slot, shard) -> map.primaryOf(slot).ifPresent(shard::follow));
  }

  private void reassignSlots(SlotMap map, List<Runnable> afterwards) {
    @Nullable Shard[] next = new Shard[bySlot.length];
    Map<Integer, Shard> kept = new TreeMap<>();
    Set<Shard> divided = new LinkedHashSet<>();
    slotsByPrimary(map)
        .values()
        .forEach(
            slots -> {
              int rollSlot = Collections.min(slots, ROLL_ORDER);
              Shard shard = byRollSlot.get(rollSlot);
              if (shard == null) {
                Shard former = of(rollSlot);
                shard =
                    new Shard(
                        parts,
                        this,
                        rollSlot,
                        former != null
                            ? former.membership.successor()
                            : new RollMembership(parts.node(), parts.settings().sessionTime()));
                afterwards.add(shard::dial);
                slots.stream().map(this::of).filter(Objects::nonNull).forEach(divided::add);
              }
              Shard serving = shard;
              kept.put(rollSlot, serving);
              slots.forEach(slot -> next[parts.layout().isSharded() ? slot : 0] = serving);
            });
    // A node that has not seen a roll move would be awaited on the new one.
    divided.stream()
        .filter(kept::containsValue)
        .forEach(shard -> afterwards.add(shard::alertOtherNodes));
    byRollSlot.values().stream()
        .filter(shard -> !kept.containsValue(shard))
        .forEach(shard -> afterwards.add(() -> retire(shard)));
    byRollSlot = kept;
    bySlot = next;
  }

  private Map<Address, List<Integer>> slotsByPrimary(SlotMap map) {
    Map<Address, List<Integer>> slots = new LinkedHashMap<>();
    if (parts.layout().isSharded()) {
      for (SlotMap.Range range : map.ranges()) {
        IntStream.rangeClosed(range.first(), range.last())
            .forEach(slots.computeIfAbsent(range.primary(), primary -> new ArrayList<>())::add);
      }
    } else {
      int only = parts.layout().slotOf("");
      map.primaryOf(only).ifPresent(primary -> slots.put(primary, List.of(only)));
    }
    return slots;
  }

  private void retire(Shard shard) {
    shard.membership.doubt();
    shard.stopWith("beat");
    StoreFault moved = new StoreFault(Kind.REFUSED, "the cluster's slots have moved", null);
    parts.clock().at(parts.clock().now() + DISCOVERY_GAP, () -> shard.close(moved));
  }

  void recoveryBegan() {
    recoveries.increment();
    onRecovery.run();
  }

  long recoveries() {
    return recoveries.sum();
  }

  List<RollStatus> status() {
    return byRollSlot.isEmpty()
        ? List.of(
            new RollStatus(
                "unknown",
                RollStatus.State.UNAVAILABLE,
                String.valueOf(noRoute.getMessage()),
                "",
                List.of(),
                List.of(),
                "unknown"))
        : byRollSlot.values().stream().map(Shard::status).toList();
  }

  /** Takes this node off every roll, so that no recovery waits for it. */
  CompletableFuture<?> signOff() {
    synchronized (this) {
      closed = true;
    }
    return CompletableFuture.allOf(
        byRollSlot.values().stream()
            .map(shard -> shard.stopWith("leave"))
            .toArray(CompletableFuture<?>[]::new));
  }

  void close() {
    topology.close();
    byRollSlot.values().forEach(shard -> shard.close(shuttingDown));
  }
}
