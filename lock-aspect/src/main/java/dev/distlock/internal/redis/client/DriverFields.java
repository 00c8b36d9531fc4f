package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InaccessibleObjectException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.DirectFieldAccessor;

/**
 * Reads the settings that the Redis drivers keep in private fields. These are the only private APIs
 * that the store uses. Each is read when the store opens, so a driver that has changed stops the
 * start.
 *
 * <p>The callers name the drivers' types, as either driver may be missing from the class path.
 */
final class DriverFields {
  private DriverFields() {}

  /** Returns the address of a Lettuce {@code RedisClient}, with its credentials and TLS. */
  static <T> T lettuceUri(Object client, Class<T> uriType) {
    return read(client, "redisURI", uriType);
  }

  /** Returns the addresses that a Lettuce {@code RedisClusterClient} was given. */
  static <T> List<T> lettuceClusterUris(Object client, Class<T> uriType) {
    String field = "initialUris";
    Iterable<?> stored = read(client, field, Iterable.class);
    List<T> uris = new ArrayList<>();
    stored.forEach(uri -> uris.add(checked(client, field, uri, uriType)));
    return List.copyOf(uris);
  }

  /** Returns what a {@code JedisConnectionFactory} has made of its settings and customizers. */
  static <T> T jedisConfig(Object factory, Class<T> configType) {
    return read(factory, "clientConfig", configType);
  }

  private static <T> T read(Object owner, String field, Class<T> type) {
    Object value;
    try {
      value = new DirectFieldAccessor(owner).getPropertyValue(field);
    } catch (BeansException | InaccessibleObjectException unreadable) {
      throw unfit(owner, field, "cannot be read", unreadable);
    }
    return checked(owner, field, value, type);
  }

  private static <T> T checked(Object owner, String field, @Nullable Object value, Class<T> type) {
    if (!type.isInstance(value)) {
      String found = value == null ? "nothing" : "a " + value.getClass().getName();
      throw unfit(owner, field, "holds " + found + " and not a " + type.getName(), null);
    }
    return type.cast(requireNonNull(value));
  }

  private static IllegalStateException unfit(
      Object owner, String field, String problem, @Nullable Throwable cause) {
    return new IllegalStateException(
        ("Locks open their own connections with the settings in the private field '%s' of %s, which %s."
                + " Use versions of the driver and of Spring Data Redis that this release supports; or give"
                + " @LockConnectionFactory a RedisConnectionFactory of another class, whose connections locks then borrow."
                + " In a test with a mocked factory, set distributed-lock.store=local")
            .formatted(field, owner.getClass().getName(), problem),
        cause);
  }
}
