package dev.distlock.internal.redis.client;

import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.Subscription;
import redis.clients.jedis.Jedis;

/**
 * A connection from the application's factory.
 *
 * @param jedisSocket whether it is one socket of Jedis. That must not go back into the pool, which
 *     would hand it out again even if it leads to a demoted primary
 */
record BorrowedConnection(RedisConnection connection, boolean jedisSocket)
    implements AutoCloseable {

  /**
   * Frees a thread that is blocked in a subscription. No command may follow: Jedis would reconnect
   * for it, without credentials and to database 0.
   */
  void hangUp() {
    try {
      Subscription subscription = connection.getSubscription();
      if (subscription != null) {
        subscription.close();
      }
    } finally {
      if (jedisSocket) {
        var socket = ((Jedis) connection.getNativeConnection()).getConnection();
        socket.setBroken();
        socket.disconnect();
      }
    }
  }

  @Override
  public void close() {
    try (connection) {
      hangUp();
    }
  }
}
