package dev.distlock.internal.redis.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.redis.client.Deployment.Kind;
import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Knows where the primaries are, and finds out whether a server still is one. */
public final class Topology {
  /** Every node refreshes throughout a failover, which must not swamp those who are asked. */
  private static final long REFRESH_GAP = MILLISECONDS.toNanos(200);

  private final RedisDriver driver;
  private final Deployment deployment;
  private final TopologyPoller poller;
  private final Clock clock;
  private final Consumer<SlotMap> listener;
  private volatile SlotMap map;
  private volatile boolean closed;

  private volatile long nextAt;

  /** The latest refresh, which may be yet to begin. */
  @GuardedBy("this")
  private CompletableFuture<?> latest = completedFuture(true);

  @GuardedBy("this")
  private CompletableFuture<Boolean> latestBegun = completedFuture(true);

  /** The listener gets the result of each refresh, one at a time. */
  public Topology(RedisDriver driver, Clock clock, Duration timeout, Consumer<SlotMap> listener) {
    this.driver = driver;
    this.deployment = driver.deployment();
    this.poller = new TopologyPoller(driver, clock, timeout);
    this.clock = clock;
    this.listener = listener;
    map = deployment.kind() == Kind.ADDRESS ? SlotMap.allOn(Address.CONFIGURED) : SlotMap.EMPTY;
  }

  public SlotMap map() {
    return map;
  }

  /** Returns the slot's primary, as the last refresh found it. */
  public Optional<Address> primaryOf(int slot) {
    return map.primaryOf(slot);
  }

  /**
   * Completes once the sentinels or cluster nodes have answered a question that was put after this
   * call.
   */
  public synchronized CompletableFuture<?> refresh() {
    if (deployment.kind() == Kind.ADDRESS || closed) {
      return completedFuture(true);
    }
    if (latestBegun.isDone()) {
      CompletableFuture<Boolean> begun = new CompletableFuture<>();
      CompletableFuture<?> previous = latest;
      latestBegun = begun;
      latest = begun.thenCompose(now -> poll());
      previous.whenComplete((done, failure) -> clock.at(nextAt, () -> begun.complete(true)));
    }
    return latest;
  }

  private CompletableFuture<?> poll() {
    if (closed) {
      return completedFuture(true);
    }
    nextAt = clock.now() + REFRESH_GAP;
    List<Address> whom =
        map.nodes().isEmpty() || !driver.isDirect() ? deployment.seeds() : map.nodes();
    poller.keepOnly(whom);
    return poller
        .poll(whom, SlotMap::ranges)
        .whenComplete(
            (tally, failure) -> {
              // If every known node has gone, the configured names may lead to their successors.
              map = failure == null ? tally.answer() : new SlotMap(map.ranges(), List.of());
              listener.accept(map);
            });
  }

  /**
   * Asks whether a majority of the sentinels, or of the cluster's primaries, names this server as
   * the slot's primary. Not for a plain address, where there is nobody to ask.
   */
  public CompletableFuture<Boolean> isNamedByMajority(Address server, int slot) {
    boolean byPrimaries = deployment.kind() == Kind.CLUSTER && driver.isDirect();
    return poller
        .poll(byPrimaries ? map.primaries() : deployment.seeds(), view -> view.primaryOf(slot))
        .thenApply(
            tally ->
                tally.majority() && tally.answer().primaryOf(slot).equals(Optional.of(server)));
  }

  public void close() {
    closed = true;
    poller.keepOnly(List.of());
  }
}
