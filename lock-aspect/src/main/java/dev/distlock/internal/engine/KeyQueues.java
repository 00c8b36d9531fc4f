package dev.distlock.internal.engine;

import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreListener;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** Finds the queue for a caller, or for the store's news. A key has one only while it is in use. */
final class KeyQueues implements StoreListener {

  private final NodeParts node;
  private final Map<String, KeyQueue> byKey = new ConcurrentHashMap<>();

  KeyQueues(NodeParts node) {
    this.node = node;
  }

  void enqueue(Waiter waiter) {
    byKey.computeIfAbsent(waiter.key(), key -> new KeyQueue(key, node, this)).admit(waiter);
  }

  void discard(String key, KeyQueue unused) {
    byKey.remove(key, unused);
  }

  @Override
  public void granted(GrantNotice notice) {
    find(notice.key()).ifPresent(queue -> queue.granted(notice));
  }

  @Override
  public void revoked(Owner owner) {
    find(owner.key()).ifPresent(queue -> queue.revoked(owner));
  }

  @Override
  public void available() {
    byKey.values().forEach(KeyQueue::storeAvailable);
  }

  /**
   * Applies a change of {@link WaitPolicy} to those who are here already. A queue that this misses
   * is newer than the change, and sees it when it admits its first waiter.
   */
  void windDown() {
    byKey.values().forEach(KeyQueue::windDown);
  }

  /** True also if no key is in use. */
  boolean areHeldOnlyOn(Predicate<Thread> threads) {
    return byKey.values().stream().allMatch(queue -> queue.isHeldOnlyOn(threads));
  }

  List<KeyActivity> activity() {
    return byKey.values().stream().flatMap(queue -> queue.activity().stream()).toList();
  }

  Optional<KeyActivity> activity(String key) {
    return find(key).flatMap(KeyQueue::activity);
  }

  private Optional<KeyQueue> find(String key) {
    return Optional.ofNullable(byKey.get(key));
  }
}
