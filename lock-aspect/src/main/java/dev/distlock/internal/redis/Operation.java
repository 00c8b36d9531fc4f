package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One operation of {@code locks.lua}, and the future of its answer. */
final class Operation<T> extends CompletableFuture<T> {

  enum Verb {
    TRY,
    WAIT,
    RENEW,
    FREE,
    BAR,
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

  Operation(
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
    return isYes(reply) && (verb == Verb.TRY || verb == Verb.WAIT || verb == Verb.RENEW);
  }

  boolean isRelease() {
    return verb == Verb.FREE || verb == Verb.BAR;
  }

  void answer(Object reply) {
    complete(decoder.apply(reply));
  }
}
