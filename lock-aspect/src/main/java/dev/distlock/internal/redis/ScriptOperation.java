package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One operation of {@code locks.lua}, and the future of its answer. */
final class ScriptOperation<T> extends CompletableFuture<T> {

  enum Verb {
    ACQUIRE,
    ACQUIRE_OR_WAIT,
    RENEW,
    RELEASE,
    RELEASE_AND_BAR,
    INSPECT,
    EVICT;

    private final String word = name().toLowerCase(Locale.ROOT);
  }

  final int slot;
  final byte[] lock;
  final byte[] ledger;
  final byte[] request;
  final byte[] owner;

  private final Verb verb;
  private final Function<Object, T> decoder;

  ScriptOperation(
      KeyLayout layout,
      String key,
      Verb verb,
      String owner,
      long millis,
      int permits,
      int ask,
      Function<Object, T> decoder) {
    this.lock = layout.lock(key);
    this.slot = layout.slot(lock);
    this.ledger = layout.ledger(lock, slot);
    this.verb = verb;
    this.owner = owner.getBytes(UTF_8);
    this.request = (verb.word + " " + millis + " " + permits + " " + ask).getBytes(UTF_8);
    this.decoder = decoder;
  }

  static boolean isYes(Object reply) {
    return reply instanceof Long number && number > 0;
  }

  /** Returns whether this reply would start or advance a deadline. */
  boolean needsReplicas(Object reply) {
    return isYes(reply)
        && (verb == Verb.ACQUIRE || verb == Verb.ACQUIRE_OR_WAIT || verb == Verb.RENEW);
  }

  boolean isRelease() {
    return verb == Verb.RELEASE || verb == Verb.RELEASE_AND_BAR;
  }

  void answer(Object reply) {
    complete(decoder.apply(reply));
  }
}
