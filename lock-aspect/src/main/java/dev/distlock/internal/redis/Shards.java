package dev.distlock.internal.redis;

import static dev.distlock.internal.redis.recovery.RollStatus.State.UNAVAILABLE;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.DnsCache;
import dev.distlock.internal.redis.client.SlotMap;
import dev.distlock.internal.redis.client.Topology;
import dev.distlock.internal.redis.recovery.LeaseRecord;
import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Keeps a {@link Shard} for each primary, and sends each operation to its own. */
final class Shards {
  private static final long DISCOVERY_GAP = MILLISECONDS.toNanos(200);
  private static final String NO_ROUTE =
      "no Redis server is known to serve it. " + RedisErrors.CHECK_SETTINGS;

  /**
   * A shard's roll is in the first of its slots by this order, on which all nodes agree. The order
   * is scattered, so that moving a run of slots seldom moves a roll.
   */
  private static final Comparator<Integer> ROLL_ORDER =
      (a, b) -> Integer.compareUnsigned(Integer.reverse(a), Integer.reverse(b));

  final Topology topology;
  final LongAdder recoveries = new LongAdder();
  final Runnable onRecovery;

  /** Completes with the outcome of the first attempt to reach a roll. */
  final CompletableFuture<Boolean> firstContact = new CompletableFuture<>();

  private final StoreParts parts;
  private final long startedAt;
  private final StoreFault shuttingDown =
      new StoreFault(Kind.PERMANENT, "the application is shutting down", null);
  private volatile StoreFault noRoute = new StoreFault(Kind.REFUSED, NO_ROUTE, null);
  private volatile @Nullable Shard[] bySlot;
  private volatile Map<Integer, Shard> byRollSlot = Map.of();
  private volatile boolean closed;

  @GuardedBy("this")
  private List<SlotMap.Range> ranges = List.of();

  Shards(StoreParts parts, Runnable onRecovery) {
    this.parts = parts;
    this.onRecovery = onRecovery;
    startedAt = parts.now();
    bySlot = new Shard[parts.layout().isSharded() ? ClusterSlotHashUtil.SLOT_COUNT : 1];
    topology =
        new Topology(
            parts.driver(), parts.clock(), parts.settings().attemptTimeout(), this::rearrange);
  }

  /** Keeps asking until the primaries are known, so that the node enrols without a first call. */
  void discover() {
    topology.refresh().whenComplete((done, failure) -> discovered(failure));
  }

  private void discovered(@Nullable Throwable failure) {
    if (failure != null) {
      noRoute = RedisErrors.ofConnect(failure);
      // An informant that is slow to connect to may yet answer.
      if (!(NestedExceptionUtils.getMostSpecificCause(failure) instanceof TimeoutException)) {
        firstContact.completeExceptionally(noRoute);
      }
    }
    rearrange(topology.map());
    if (byRollSlot.isEmpty() && !closed) {
      parts.clock().after(DISCOVERY_GAP, this::discover);
    }
  }

  @Nullable Shard of(int slot) {
    return bySlot[parts.layout().isSharded() ? slot : 0];
  }

  ScriptOperation submit(ScriptOperation operation) {
    Shard shard = of(operation.record.key.slot());
    if (closed) {
      operation.completeExceptionally(shuttingDown);
    } else if (shard == null) {
      topology.refresh();
      operation.completeExceptionally(
          byRollSlot.isEmpty() ? parts.asOutageIfLong(noRoute, startedAt) : noRoute);
    } else {
      shard.submit(operation);
    }
    return operation;
  }

  private void rearrange(SlotMap map) {
    List<Runnable> afterwards = reassignSlots(map);
    // First, so that no replaced primary is asked about the slots that have left it.
    byRollSlot.forEach((slot, shard) -> map.primaryOf(slot).ifPresent(shard::follow));
    afterwards.forEach(Runnable::run);
  }

  private record Move(@Nullable Shard from, Shard to) {}

  /** Returns what remains to be done, outside the monitor. */
  private synchronized List<Runnable> reassignSlots(SlotMap map) {
    if (closed || map.ranges().equals(ranges)) {
      return List.of();
    }
    ranges = map.ranges();
    List<Runnable> afterwards = new ArrayList<>();
    // A slot that nobody claims for a moment stays where it was, so that its move is seen.
    @Nullable Shard[] next = bySlot.clone();
    Map<Integer, Shard> kept = new TreeMap<>();
    Set<Move> moves = new LinkedHashSet<>();
    for (List<Integer> slots : slotsByPrimary(map).values()) {
      int rollSlot = Collections.min(slots, ROLL_ORDER);
      Shard shard =
          byRollSlot.containsKey(rollSlot) ? byRollSlot.get(rollSlot) : newShard(rollSlot);
      kept.put(rollSlot, shard);
      for (int slot : slots) {
        if (!byRollSlot.isEmpty() && !shard.equals(of(slot))) {
          moves.add(new Move(of(slot), shard));
        }
        next[parts.layout().isSharded() ? slot : 0] = shard;
      }
    }
    Set<Shard> serving = new HashSet<>(kept.values());
    Arrays.setAll(next, slot -> serving.contains(next[slot]) ? next[slot] : null);
    byRollSlot.values().stream()
        .filter(shard -> !serving.contains(shard))
        .forEach(shard -> afterwards.add(shard::retire));
    long now = parts.now();
    for (SlotArrival arrival :
        moves.stream().map(move -> SlotArrival.of(move.from, move.to, all(), now)).toList()) {
      Shard from = arrival.from();
      if (arrival.announce(now)) {
        afterwards.add(arrival::check);
      } else if (from != null && serving.contains(from)) {
        // A node that has not seen a roll move is awaited there.
        afterwards.add(from::beginRecovery);
      }
    }
    kept.values().stream()
        .filter(shard -> !byRollSlot.containsValue(shard))
        .forEach(shard -> afterwards.add(() -> shard.dialAfter(0)));
    byRollSlot = kept;
    bySlot = next;
    return afterwards;
  }

  private Shard newShard(int rollSlot) {
    Shard former = of(rollSlot);
    Duration dnsCache = DnsCache.timeFor(parts.driver().deployment());
    RollMembership membership =
        former != null
            ? former.membership.successor()
            : new RollMembership(parts.node(), parts.settings().sessionTime(), dnsCache);
    return new Shard(parts, this, rollSlot, membership);
  }

  private Map<Address, List<Integer>> slotsByPrimary(SlotMap map) {
    Map<Address, List<Integer>> slots = new LinkedHashMap<>();
    if (parts.layout().isSharded()) {
      for (SlotMap.Range range : map.ranges()) {
        IntStream.rangeClosed(range.first(), range.last())
            .forEach(slots.computeIfAbsent(range.primary(), primary -> new ArrayList<>())::add);
      }
    } else {
      int only = parts.layout().key("").slot();
      map.primaryOf(only).ifPresent(primary -> slots.put(primary, List.of(only)));
    }
    return slots;
  }

  /**
   * Confirms each hold in the present epoch of the shard that now has its slot. A shard's roll is
   * answered only after that, as a slot that has left the shard may have left without its keys.
   * Completes with whether every hold has been confirmed or revoked.
   */
  CompletableFuture<Boolean> putBack() {
    return (parts.layout().isSharded() ? topology.refresh() : completedFuture(true))
        .thenCompose(routes -> sendPutBacks());
  }

  private CompletableFuture<Boolean> sendPutBacks() {
    var backs = unconfirmed().flatMap(record -> Stream.ofNullable(record.putBack(parts.now())));
    var sent = backs.toList().stream().map(this::submit).toArray(CompletableFuture<?>[]::new);
    return CompletableFuture.allOf(sent).handle((done, failure) -> unconfirmed().count() == 0);
  }

  private Stream<LeaseRecord> unconfirmed() {
    return parts.leases().values().stream().filter(this::isUnconfirmed);
  }

  private boolean isUnconfirmed(LeaseRecord record) {
    Shard shard = of(record.key.slot());
    return record.matters(parts.now()) && (shard == null || !shard.membership.isIn(record.epoch()));
  }

  private ScriptOperation submit(LeaseRecord.PutBack back) {
    var verb = back.renews() ? ScriptOperation.Verb.RENEW : ScriptOperation.Verb.RELEASE;
    return submit(new ScriptOperation(verb, back.record(), back.millis(), null, true));
  }

  Collection<Shard> all() {
    return byRollSlot.values();
  }

  List<RollStatus> status() {
    String why = noRoute.describe();
    var none = new RollStatus("unknown", UNAVAILABLE, why, "", List.of(), List.of(), "unknown");
    return byRollSlot.isEmpty() ? List.of(none) : all().stream().map(Shard::status).toList();
  }

  /** Takes this node off every roll, so that no recovery waits for it. */
  CompletableFuture<?> signOff() {
    synchronized (this) {
      closed = true;
    }
    return CompletableFuture.allOf(
        all().stream().map(Shard::signOff).toArray(CompletableFuture<?>[]::new));
  }

  void close() {
    topology.close();
    byRollSlot.values().forEach(shard -> shard.close(shuttingDown));
  }
}
