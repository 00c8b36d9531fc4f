package dev.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Looks for replicas through one link, and waits for their acknowledgements on it. The probe also
 * shows whether an idle connection is still alive.
 */
final class ReplicaWatch {

  private static final long PROBE_GAP = SECONDS.toNanos(1);

  /** Where INFO is denied, finding no replica stalls the link for a whole WAIT. */
  private static final long BLIND_PROBE_GAP = SECONDS.toNanos(30);

  private static final long LONGEST_LAG = SECONDS.toNanos(2);

  private final Link link;
  private final ReplicaPolicy policy;
  private final boolean canWait;
  private final boolean mayBeReplacedUnawares;
  private final Clock clock;
  private final long waitMillis;

  private volatile boolean probing;
  private volatile long nextProbeAt;
  private volatile boolean replicaOnline;
  private volatile long laggingSince = Long.MAX_VALUE;

  // Used on the link's thread only.
  private boolean infoDenied;
  private boolean waiting;
  private @Nullable CompletableFuture<Boolean> nextWait;

  ReplicaWatch(Link link, ReplicaPolicy policy, Driver driver, Clock clock, Duration timeout) {
    this.link = link;
    this.policy = policy;
    this.canWait = driver.canAwaitReplicas();
    // A cluster tells its old primary at once. Sentinel takes some ten seconds to.
    this.mayBeReplacedUnawares = canWait && !driver.isCluster();
    this.clock = clock;
    // WAIT holds up all that is sent after it, which must not look like a dead connection.
    this.waitMillis = Math.max(1, timeout.toMillis() / 4);
  }

  boolean isProbing() {
    return probing;
  }

  void probeIfDue(Consumer<@Nullable Throwable> ended) {
    if (!probing && clock.now() >= nextProbeAt) {
      probe().whenComplete((done, failure) -> ended.accept(failure));
    }
  }

  CompletableFuture<?> probe() {
    if (policy.isOff()) {
      nextProbeAt = Long.MAX_VALUE;
      return completedFuture(true);
    }
    probing = true;
    return completedFuture(true)
        .thenComposeAsync(start -> infoDenied ? probeByWaiting() : probeByInfo(), link)
        .whenComplete(
            (done, failure) -> {
              boolean blind = infoDenied && policy.requiredAcks() == 0;
              nextProbeAt = clock.now() + (blind ? BLIND_PROBE_GAP : PROBE_GAP);
              probing = false;
            });
  }

  private CompletableFuture<Boolean> probeByInfo() {
    return Script.REPLICAS
        .run(link, List.of(), List.of())
        .thenCompose(
            reply -> {
              infoDenied = reply.isEmpty();
              if (infoDenied) {
                return probeByWaiting();
              }
              String replicationId = Script.text(reply.get(1));
              if (mayBeReplacedUnawares && Operation.isYes(reply.get(2))) {
                policy.hadReplica(replicationId);
              }
              return completedFuture(found(Operation.isYes(reply.get(0)), replicationId));
            });
  }

  private CompletableFuture<Boolean> probeByWaiting() {
    return canWait
        ? link.awaitReplicas(1, waitMillis / 4 + 1).thenApply(acks -> found(acks > 0, ""))
        : completedFuture(false);
  }

  private boolean found(boolean online, String replicationId) {
    replicaOnline = online;
    policy.found(online, replicationId);
    return online;
  }

  boolean areAcksRequired() {
    return policy.requiredAcks() > 0;
  }

  boolean coversReleases() {
    return policy.coversReleases();
  }

  /**
   * Completes when the replicas have every write that was answered before this call. One WAIT is
   * out at a time, and all who come meanwhile share the next.
   */
  CompletableFuture<Boolean> awaitAcks() {
    if (!canWait) {
      return CompletableFuture.failedFuture(new Shortfall(ReplicaPolicy.UNSUPPORTED).fault());
    }
    CompletableFuture<Boolean> shared = nextWait != null ? nextWait : new CompletableFuture<>();
    nextWait = shared;
    if (!waiting) {
      sendWait();
    }
    return shared;
  }

  private void sendWait() {
    CompletableFuture<Boolean> shared = nextWait;
    nextWait = null;
    waiting = shared != null;
    if (shared == null) {
      return;
    }
    int required = policy.requiredAcks();
    link.awaitReplicas(required, waitMillis)
        .whenComplete(
            (acks, failure) -> {
              if (failure != null) {
                shared.completeExceptionally(failure);
              } else if (acks < required) {
                laggingSince = Math.min(laggingSince, clock.now());
                shared.completeExceptionally(shortfall(acks, required));
              } else {
                laggingSince = Long.MAX_VALUE;
                policy.acknowledged();
                shared.complete(true);
              }
              sendWait();
            });
  }

  private StoreFault shortfall(long acks, int required) {
    return new Shortfall(
            "%d of %d replicas acknowledged it within %d ms. Check the replicas, or see %s"
                .formatted(acks, required, waitMillis, "distributed-lock.replica-acks"))
        .fault();
  }

  /**
   * Returns whether the fault is only that of a slow replica. With no replica left, or none heard
   * from for a while, this may no longer be the primary, and a new connection finds out.
   */
  boolean isMereLag(StoreFault fault) {
    return replicaOnline
        && clock.now() - laggingSince < LONGEST_LAG
        && fault.getCause() instanceof Shortfall;
  }

  /** The write was made, but is not known to be on enough replicas. */
  private static final class Shortfall extends Exception {
    private static final long serialVersionUID = 1L;

    Shortfall(String message) {
      super(message, null, false, false);
    }

    StoreFault fault() {
      return new StoreFault(Kind.IN_DOUBT, String.valueOf(getMessage()), this);
    }
  }
}
