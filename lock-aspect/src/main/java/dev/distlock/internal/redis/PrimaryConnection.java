package dev.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The life of one connection to one primary.
 *
 * <p>Operations queue here, and the link's thread sends whatever has gathered by the time it runs.
 * So on a quiet link an operation goes at once, and batches grow with the load.
 *
 * <p>A session that breaks or falls silent ends for good, and fails all it has. Nothing is sent
 * twice or buffered through an outage: trying again is the engine's decision.
 */
final class PrimaryConnection {

  private static final int MAX_BATCH = 128;
  private static final int FREE_ROUNDS = 2;
  private static final int MAX_ROUNDS = 16;
  private static final long ROUND_GAP = MICROSECONDS.toNanos(80);
  private static final int CHECKS_PER_TIMEOUT = 4;
  private static final long RECONNECT_GAP = MILLISECONDS.toNanos(100);

  final ReplicaPolicy replicas;

  private final RedisDriver driver;
  private final KeyLayout layout;
  private final Clock clock;
  private final Duration timeout;
  private final long begunAt;
  private final Queue<ScriptOperation<?>> queued = new ConcurrentLinkedQueue<>();
  private final Set<Round> inFlight = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean flushDue = new AtomicBoolean();
  private final AtomicReference<@Nullable Ending> ending = new AtomicReference<>();
  private volatile @Nullable RedisLink link;
  private volatile @Nullable ReplicaWatch watch;
  private volatile long sentAt;
  private volatile boolean heard;
  private volatile Alarm nextCheck = Alarm.NONE;

  private record Ending(StoreFault fault, long at) {}

  /** The operations that were taken from the queue together. */
  private static final class Round {
    final List<ScriptOperation<?>> operations = new ArrayList<>();
  }

  PrimaryConnection(
      RedisDriver driver, KeyLayout layout, ReplicaPolicy replicas, Clock clock, Duration timeout) {
    this.driver = driver;
    this.layout = layout;
    this.replicas = replicas;
    this.clock = clock;
    this.timeout = timeout;
    this.begunAt = clock.now();
  }

  void start(Object route) {
    driver
        .connect(route)
        .thenCompose(this::connected)
        .whenComplete(
            (ready, failure) -> {
              if (failure != null) {
                end(RedisErrors.ofConnect(failure));
              }
            });
    checkLater(0);
  }

  /** Nothing is sent until we know whether it must wait for replicas. */
  private CompletableFuture<?> connected(RedisLink opened) {
    link = opened;
    heard = true;
    if (ending.get() != null) {
      opened.close();
    }
    ReplicaWatch starting = new ReplicaWatch(opened, replicas, driver, clock, timeout);
    return starting
        .start(begunAt)
        .thenRun(
            () -> {
              watch = starting;
              heard = true;
              flushSoon();
            });
  }

  void submit(ScriptOperation<?> operation) {
    queued.add(operation);
    flushSoon();
  }

  private void flushSoon() {
    Ending ended = ending.get();
    RedisLink open = link;
    ReplicaWatch ready = watch;
    if (ended != null) {
      for (ScriptOperation<?> operation; (operation = queued.poll()) != null; ) {
        operation.completeExceptionally(ended.fault);
      }
    } else if (open != null && ready != null && canSend() && flushDue.compareAndSet(false, true)) {
      open.execute(() -> flush(open, ready));
    }
  }

  /**
   * Beyond the first rounds in flight, the next must keep a gap. Near Redis that makes batches
   * large; far from it, the next operation or reply soon comes to send what has gathered.
   */
  private boolean canSend() {
    int rounds = inFlight.size();
    return !queued.isEmpty()
        && (rounds < FREE_ROUNDS || (rounds < MAX_ROUNDS && clock.now() - sentAt >= ROUND_GAP));
  }

  private void flush(RedisLink open, ReplicaWatch ready) {
    if (!open.isOpen()) {
      // Known not to have run, which matters to a release.
      end(new StoreFault(Kind.REFUSED, "the connection to Redis was closed", null));
      return;
    }
    Round round = new Round();
    for (ScriptOperation<?> next;
        round.operations.size() < MAX_BATCH && (next = queued.poll()) != null; ) {
      round.operations.add(next);
    }
    sentAt = clock.now();
    inFlight.add(round);
    Map<Integer, List<ScriptOperation<?>>> bySlot = new LinkedHashMap<>();
    for (ScriptOperation<?> operation : round.operations) {
      bySlot.computeIfAbsent(operation.slot, slot -> new ArrayList<>()).add(operation);
    }
    List<CompletableFuture<?>> sent = new ArrayList<>(bySlot.size());
    open.together(() -> bySlot.forEach((slot, batch) -> sent.add(send(open, ready, slot, batch))));
    flushDue.set(false);
    CompletableFuture.allOf(sent.toArray(CompletableFuture<?>[]::new))
        .thenRun(
            () -> {
              inFlight.remove(round);
              flushSoon();
            });
    flushSoon();
  }

  private CompletableFuture<?> send(
      RedisLink open, ReplicaWatch ready, int slot, List<ScriptOperation<?>> operations) {
    ScriptBatch batch = new ScriptBatch(layout.fence(slot), operations, driver.mayResend());
    return batch.run(open, ready, this::react).thenRun(() -> heard = true);
  }

  private void react(StoreFault fault) {
    ReplicaWatch current = watch;
    boolean replicaLag = current != null && current.isMereLag(fault);
    if ((fault.kind() == Kind.IN_DOUBT && !replicaLag) || RedisErrors.isDemoted(fault)) {
      end(fault);
    } else if (RedisErrors.isRerouted(fault)) {
      driver.refreshRoutes();
    }
  }

  /** Counts checks and not time, so that a pause of this process is not taken for silence. */
  private void check(int silentChecks) {
    RedisLink open = link;
    ReplicaWatch ready = watch;
    boolean expecting =
        ready == null || ready.isProbing() || !inFlight.isEmpty() || !queued.isEmpty();
    int silent = expecting && !heard ? silentChecks + 1 : 0;
    heard = false;
    if (open != null && !open.isOpen()) {
      end(new StoreFault(Kind.REFUSED, "the connection to Redis was closed", null));
    } else if (silent >= CHECKS_PER_TIMEOUT) {
      String message = "Redis did not answer within " + timeout.toMillis() + " ms";
      end(new StoreFault(Kind.REFUSED, message + ", half of distributed-lock.redis-timeout", null));
    } else if (ready != null && replicas.hasLapsed()) {
      end(new StoreFault(Kind.REFUSED, "the primary has lost its last replica", null));
    } else {
      if (ready != null) {
        ready.probeIfDue(this::probed);
      }
      checkLater(silent);
    }
  }

  private void probed(@Nullable Throwable failure) {
    heard = true;
    if (failure != null) {
      react(RedisErrors.ofCall(failure));
    }
  }

  private void checkLater(int silentChecks) {
    nextCheck =
        clock.at(clock.now() + timeout.toNanos() / CHECKS_PER_TIMEOUT, () -> check(silentChecks));
    if (ending.get() != null) {
      nextCheck.cancel();
    }
  }

  void end(StoreFault cause) {
    boolean permanent = cause.kind() == Kind.PERMANENT;
    String message = String.valueOf(cause.getMessage());
    StoreFault unsent = permanent ? cause : new StoreFault(Kind.REFUSED, message, cause.getCause());
    if (!ending.compareAndSet(null, new Ending(unsent, clock.now()))) {
      return;
    }
    nextCheck.cancel();
    RedisLink open = link;
    if (open != null) {
      open.close();
    }
    if (!permanent) {
      driver.refreshRoutes();
    }
    StoreFault sent = new StoreFault(Kind.IN_DOUBT, message, cause.getCause());
    inFlight.forEach(round -> round.operations.forEach(op -> op.completeExceptionally(sent)));
    flushSoon();
  }

  /**
   * A grant is another node's write, which our own confirmation does not cover. And while an ask of
   * an earlier session can still be granted, it may come from a primary that has been replaced.
   */
  boolean trustsGrants() {
    return watch != null
        && ending.get() == null
        && !replicas.needsConfirmation()
        && clock.now() - begunAt >= MILLISECONDS.toNanos(TurnChannel.PLACE_MILLIS);
  }

  /** Until then an ended session fails what it is given, which paces the attempts to connect. */
  boolean isReplaceable() {
    return endedFor(RECONNECT_GAP);
  }

  boolean isLongEnded() {
    return endedFor(MINUTES.toNanos(1));
  }

  private boolean endedFor(long nanos) {
    Ending ended = ending.get();
    return ended != null && clock.now() - ended.at >= nanos;
  }
}
