package dev.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.client.RedisLink;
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

  private final RedisLink link;
  private final ReplicaPolicy policy;
  private final boolean canWait;
  private final Clock clock;
  private final long waitMillis;

  private volatile boolean probing;
  private volatile long nextProbeAt;
  private volatile long laggingSince = Long.MAX_VALUE;

  // Used on the link's thread only.
  private boolean infoDenied;
  private boolean confirming;
  private @Nullable CompletableFuture<Boolean> next;

  ReplicaWatch(
      RedisLink link, ReplicaPolicy policy, RedisDriver driver, Clock clock, Duration timeout) {
    this.link = link;
    this.policy = policy;
    this.canWait = driver.canAwaitReplicas();
    this.clock = clock;
    // WAIT holds up all that is sent after it, which must not look like a dead connection.
    this.waitMillis = Math.max(1, timeout.toMillis() / 4);
  }

  boolean isProbing() {
    return probing;
  }

  /** The link's first probe. */
  CompletableFuture<?> start(long begunAt) {
    return probe(found -> policy.connected(found, begunAt));
  }

  void probeIfDue(Consumer<@Nullable Throwable> ended) {
    if (!probing && clock.now() >= nextProbeAt) {
      probe(policy::probed).whenComplete((done, failure) -> ended.accept(failure));
    }
  }

  private CompletableFuture<?> probe(Consumer<Replication> report) {
    if (policy.isOff()) {
      nextProbeAt = Long.MAX_VALUE;
      return completedFuture(true);
    }
    probing = true;
    return completedFuture(true)
        .thenComposeAsync(start -> look(report), link)
        .whenComplete(
            (done, failure) -> {
              boolean blind = infoDenied && policy.requiredAcks() == 0;
              nextProbeAt = clock.now() + (blind ? BLIND_PROBE_GAP : PROBE_GAP);
              probing = false;
            });
  }

  private CompletableFuture<?> look(Consumer<Replication> report) {
    return (infoDenied ? probeByWaiting() : probeByInfo())
        .thenAccept(
            found -> {
              // A late answer on a closed link must not overrule its successor's.
              if (!link.isOpen()) {
                throw new IllegalStateException("the connection is closed");
              }
              report.accept(found);
            });
  }

  private CompletableFuture<Replication> probeByInfo() {
    return LuaScript.REPLICAS
        .run(link, List.of(), List.of())
        .thenCompose(
            reply -> {
              infoDenied = reply.isEmpty();
              return infoDenied ? probeByWaiting() : completedFuture(Replication.of(reply));
            });
  }

  private CompletableFuture<Replication> probeByWaiting() {
    return (canWait ? link.awaitReplicas(1, waitMillis / 4 + 1) : completedFuture(0L))
        .thenApply(acks -> Replication.blind(acks > 0));
  }

  boolean needsConfirmation() {
    return policy.needsConfirmation();
  }

  boolean coversReleases() {
    return policy.coversReleases();
  }

  /**
   * Completes when the replicas, if there are any, have every write that was answered before this
   * call. One confirmation is out at a time, and all who come meanwhile share the next. Call on the
   * link's thread.
   */
  CompletableFuture<?> confirm() {
    if (!canWait) {
      return CompletableFuture.failedFuture(new Shortfall(ReplicaPolicy.UNSUPPORTED).fault());
    }
    CompletableFuture<Boolean> shared = next != null ? next : new CompletableFuture<>();
    next = shared;
    if (!confirming) {
      confirmNext();
    }
    return shared;
  }

  private void confirmNext() {
    CompletableFuture<Boolean> shared = next;
    next = null;
    confirming = shared != null;
    if (shared == null) {
      return;
    }
    (policy.requiredAcks() > 0 ? awaitAcks() : look(policy::probed).thenCompose(now -> awaitAcks()))
        .whenComplete(
            (confirmed, failure) -> {
              if (failure == null) {
                shared.complete(true);
              } else {
                shared.completeExceptionally(failure);
              }
              confirmNext();
            });
  }

  private CompletableFuture<Boolean> awaitAcks() {
    int required = policy.requiredAcks();
    if (required == 0) {
      return completedFuture(true);
    }
    return link.awaitReplicas(required, waitMillis)
        .thenApply(
            acks -> {
              if (acks < required) {
                laggingSince = Math.min(laggingSince, clock.now());
                throw shortfall(acks, required);
              }
              laggingSince = Long.MAX_VALUE;
              policy.acknowledged();
              return true;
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
    return policy.isReplicaOnline()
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
