package dev.distlock.internal.engine;

import dev.distlock.internal.store.Answer;
import dev.distlock.internal.store.Ask;
import dev.distlock.internal.store.KeyStatus;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreListener;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Keeps each operation from a real store until the test delivers it, in the order sent. */
final class SlowStore implements LockStore {

  private final LockStore store;
  private final Queue<Runnable> undelivered = new ArrayDeque<>();

  SlowStore(LockStore store) {
    this.store = store;
  }

  /** Also delivers what the answers make the engine send. */
  void deliverAll() {
    while (!undelivered.isEmpty()) {
      undelivered.remove().run();
    }
  }

  private <T> CompletableFuture<T> later(Supplier<CompletableFuture<T>> operation) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    undelivered.add(() -> operation.get().thenAccept(answer::complete));
    return answer;
  }

  @Override
  public CompletableFuture<Answer> acquire(Owner owner, Ask ask) {
    return later(() -> store.acquire(owner, ask));
  }

  @Override
  public CompletableFuture<Boolean> renew(Owner owner, long millis, boolean urgent) {
    return later(() -> store.renew(owner, millis, urgent));
  }

  @Override
  public CompletableFuture<Boolean> release(Owner owner, long keepMillis, boolean barLateAsks) {
    return later(() -> store.release(owner, keepMillis, barLateAsks));
  }

  @Override
  public void listen(StoreListener listener) {
    store.listen(listener);
  }

  @Override
  public boolean announcesGrants() {
    return store.announcesGrants();
  }

  @Override
  public CompletableFuture<Optional<KeyStatus>> inspect(String key) {
    return store.inspect(key);
  }

  @Override
  public CompletableFuture<Boolean> evict(String key) {
    return store.evict(key);
  }

  @Override
  public void close() {
    store.close();
  }
}
