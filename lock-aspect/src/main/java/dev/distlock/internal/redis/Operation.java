package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One operation of {@code locks.lua}, and the future of its answer. */
final class Operation<T> extends CompletableFuture<T> {

  private static final byte[] ZERO = {'0'};

  enum Verb {
    TRY,
    WAIT,
    RENEW,
    FREE,
    BAR,
    INSPECT,
    EVICT;

    @SuppressWarnings("ImmutableEnumChecker") // never written to
    private final byte[] word = name().toLowerCase(Locale.ROOT).getBytes(UTF_8);
  }

  final int slot;

  private final Verb verb;
  private final byte[] lock;
  private final byte[] ledger;
  private final byte[] owner;
  private final byte[] millis;
  private final byte[] permits;
  private final byte[] ask;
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
    this.millis = digits(millis);
    this.permits = digits(permits);
    this.ask = digits(ask);
    this.decoder = decoder;
  }

  static boolean isYes(Object reply) {
    return reply instanceof Long number && number > 0;
  }

  private static byte[] digits(long number) {
    return number == 0 ? ZERO : Long.toString(number).getBytes(UTF_8);
  }

  void addTo(List<byte[]> keys, List<byte[]> args) {
    keys.add(lock);
    keys.add(ledger);
    args.add(verb.word);
    args.add(owner);
    args.add(millis);
    args.add(permits);
    args.add(ask);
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
