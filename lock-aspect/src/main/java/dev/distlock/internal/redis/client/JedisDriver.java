package dev.distlock.internal.redis.client;

import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.util.IOUtils;

/**
 * Opens the library's own Jedis sockets, with the settings of the application's factory. So an
 * exhausted pool cannot stop a renewal, and a pooled socket cannot lead to a replaced primary.
 */
final class JedisDriver implements RedisDriver {
  private final ThreadFactory threads;
  private final Set<Socket> sockets =
      Collections.newSetFromMap(Collections.synchronizedMap(new WeakHashMap<>()));
  private volatile JedisSettings settings;

  JedisDriver(JedisSettings settings, ThreadFactory threads) {
    this.settings = settings;
    this.threads = threads;
  }

  @Override
  public Deployment deployment() {
    return settings.deployment();
  }

  @Override
  public Optional<Location> location() {
    return Optional.of(settings.location());
  }

  @Override
  public void logInWith(FactorySettings newer) {
    if (newer instanceof JedisSettings jedis) {
      settings = jedis;
    }
  }

  /**
   * Only with TLS, which checks the name. Otherwise it may be one that this host cannot resolve.
   */
  @Override
  public boolean dialsHostNames() {
    return settings.usesTls();
  }

  @Override
  public Duration connectTimeout() {
    return settings.connectTimeout();
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address server) {
    JedisClientConfig config = settings.configFor(server);
    HostAndPort target = settings.hostAndPortOf(server);
    LinkThread thread = new LinkThread(threads);
    return thread.open(
        () -> {
          Socket socket = new DefaultJedisSocketFactory(target, config).createSocket();
          sockets.add(socket);
          return new JedisLink(socket, config, thread);
        });
  }

  /** Frees the threads that are still greeting a silent server. */
  @Override
  public void close() {
    List.of(sockets.toArray(Socket[]::new)).forEach(IOUtils::closeQuietly);
  }
}
