package dev.distlock.internal.reactive;

import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.transaction.reactive.TransactionContext;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A Reactor context that reports each look-up of a transaction, in it or in one derived from it.
 *
 * <p>A reactive transaction lives only in the context of the operators inside it, and Spring's
 * transaction listeners are not given that context. But every commit begins by looking its
 * transaction up, whichever manager, annotation or operator started it.
 */
final class TransactionSpottingContext implements Context {

  private final Context entries;
  private final Consumer<TransactionContext> spotted;

  TransactionSpottingContext(Context entries, Consumer<TransactionContext> spotted) {
    this.entries = entries;
    this.spotted = spotted;
  }

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals") // as Context declares it
  public <T> T get(Object key) {
    T value = entries.get(key);
    if (value instanceof TransactionContext transaction) {
      spotted.accept(transaction);
    }
    return value;
  }

  @Override
  public Context put(Object key, Object value) {
    return new TransactionSpottingContext(entries.put(key, value), spotted);
  }

  @Override
  public Context putAll(ContextView other) {
    return new TransactionSpottingContext(entries.putAll(other), spotted);
  }

  @Override
  public Context putAllMap(Map<?, ?> other) {
    return new TransactionSpottingContext(entries.putAllMap(other), spotted);
  }

  @Override
  public Context delete(Object key) {
    return new TransactionSpottingContext(entries.delete(key), spotted);
  }

  @Override
  public boolean hasKey(Object key) {
    return entries.hasKey(key);
  }

  @Override
  public int size() {
    return entries.size();
  }

  @Override
  public Stream<Map.Entry<Object, Object>> stream() {
    return entries.stream();
  }

  @Override
  public void forEach(BiConsumer<Object, Object> action) {
    entries.forEach(action);
  }
}
