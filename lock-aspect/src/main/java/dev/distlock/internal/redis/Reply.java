package dev.distlock.internal.redis;

import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.store.KeyStatus;
import java.util.List;

/** What {@code locks.lua} answers to one operation. */
sealed interface Reply {
  /** To an acquire, the fence. To other operations 1 for yes, or 0 for no. */
  record Numeric(long value) implements Reply {}

  /** To an acquire: the busy key's value, which is empty if only its line is in the way. */
  record Busy(String value) implements Reply {}

  /** To an inspection of a key that is taken. */
  record Taken(KeyStatus status) implements Reply {}

  /** The operation failed, with Redis's words. The others of its batch may have succeeded. */
  record Failed(String error) implements Reply {}

  default boolean isYes() {
    return this instanceof Numeric number && number.value() > 0;
  }

  /** Drivers give a text as bytes or as a string. */
  static Reply decode(Verb verb, Object element) {
    if (element instanceof Long number) {
      return new Numeric(number);
    } else if (element instanceof List<?> fields) {
      return verb == Verb.INSPECT
          ? new Taken(status(fields))
          : new Busy(RedisLink.text(fields.get(0)));
    }
    return new Failed(RedisLink.text(element));
  }

  private static KeyStatus status(List<?> fields) {
    boolean shared = (Long) fields.get(0) > 0;
    long millisLeft = (Long) fields.get(1);
    int lineLength = ((Long) fields.get(2)).intValue();
    List<String> owners = fields.stream().skip(3).map(RedisLink::text).toList();
    return new KeyStatus(shared, owners, millisLeft, lineLength);
  }
}
