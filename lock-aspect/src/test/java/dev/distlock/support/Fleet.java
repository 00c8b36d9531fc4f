package dev.distlock.support;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static dev.distlock.support.Fleet.freshKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.internal.Waits;
import dev.distlock.internal.engine.KeyActivity;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.KeyStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * Nodes that share one store, each with a {@link Locked} bean. The local store cannot be shared, so
 * there every number names the same node.
 */
public final class Fleet implements AutoCloseable {

  /** Local hand-off ends this long after a node got the key from the store. */
  private static final long TURN_MILLIS = 10;

  private final List<LockNode> nodes = new ArrayList<>();
  private final boolean local;

  public Fleet(int size, Map<String, String> properties, Class<?>... beans) {
    local = properties.entrySet().containsAll(LockNode.LOCAL.entrySet());
    Class<?>[] all =
        Stream.concat(Stream.of(Locked.class), Stream.of(beans)).toArray(Class<?>[]::new);
    for (int i = 0; i < (local ? 1 : size); i++) {
      nodes.add(LockNode.start(properties, all));
    }
    // Waits until each is enrolled, so that no test's short wait time has to cover that.
    nodes.forEach(node -> node.locks().acquire(freshKey(), PATIENCE).close());
  }

  /** Returns a key that no other test uses. */
  public static String freshKey() {
    return UUID.randomUUID().toString();
  }

  /** Numbers wrap around, so that any number of threads can be spread over the nodes. */
  public LockNode node(int number) {
    return nodes.get(number % nodes.size());
  }

  public DistributedLocks locks(int node) {
    return node(node).locks();
  }

  public Locked locked(int node) {
    return node(node).bean(Locked.class);
  }

  public LockHandle acquire(int node, String key, LockOptions options) {
    return locks(node).acquire(List.of(key), options);
  }

  /** Takes a key that must be free. */
  public LockHandle hold(int node, String key) {
    return locks(node).acquire(key, Duration.ZERO);
  }

  /** Returns whether the node can take the key now. */
  public boolean isFree(int node, String key) {
    Optional<LockHandle> lock = locks(node).tryAcquire(key);
    lock.ifPresent(LockHandle::close);
    return lock.isPresent();
  }

  /** Starts a call that must wait for the key, and returns once it is in its node's queue. */
  public <T> Background<T> enqueue(int node, String key, Callable<T> call) {
    int before = waiters(node, key);
    Background<T> waiter = Background.start(call);
    eventually().until(() -> waiters(node, key) > before);
    return waiter;
  }

  public Background<LockHandle> enqueue(int node, String key, LockOptions options) {
    return enqueue(node, key, () -> acquire(node, key, options.withWaitTime(PATIENCE)));
  }

  /** Waits until the store's line has that many places. The local store has no line. */
  public void awaitLine(String key, int places) {
    eventually().until(() -> local || inspect(key).map(KeyStatus::lineLength).orElse(0) == places);
  }

  /** Waits until the node's holder can no longer pass the key to a waiter of the same node. */
  public void awaitEndOfTurn(int node, String key) {
    eventually().until(() -> activity(node, key).orElseThrow().heldMillis() > TURN_MILLIS);
  }

  public Optional<KeyStatus> inspect(String key) {
    return Waits.valueOf(runtime(0).store().inspect(key));
  }

  /** Takes the key away from its holders, as an operator or a failover would. */
  public void evict(String key) {
    assertThat(Waits.valueOf(runtime(0).store().evict(key))).as("the key was held").isTrue();
  }

  private int waiters(int node, String key) {
    return activity(node, key).map(KeyActivity::waiters).orElse(0);
  }

  private Optional<KeyActivity> activity(int node, String key) {
    return runtime(node).engine().activity().stream().filter(a -> a.key().equals(key)).findAny();
  }

  private LockRuntime runtime(int node) {
    return node(node).bean(LockRuntime.class);
  }

  @Override
  public void close() {
    LockNode.closeTogether(nodes);
  }
}
