package dev.distlock.autoconfigure;

import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The store refused the application's connection factory. The cause says why, and what to do. */
final class UnfitFactoryException extends IllegalStateException {

  private static final long serialVersionUID = 1L;

  UnfitFactoryException(RedisConnectionFactory factory, IllegalStateException cause) {
    super("Distributed locks cannot work with this " + factory.getClass().getName() + ".", cause);
  }
}
