package dev.distlock.internal.redis.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;

/**
 * Opens the library's own Lettuce connections, with the addresses, credentials and TLS of the
 * application's client. They neither reconnect nor resend, and the application's slow commands and
 * {@code MULTI} cannot reach them.
 */
final class LettuceDriver implements RedisDriver {
  private final LettuceLoop loop;
  private final LettuceCredentials credentials;
  private final RedisClient client;
  private volatile LettuceSettings settings;

  LettuceDriver(LettuceSettings settings, ThreadFactory threads) {
    this.settings = settings;
    loop = new LettuceLoop(settings.resourcesWithoutThreads(), threads);
    credentials = new LettuceCredentials(threads);
    client = RedisClient.create(loop.resources());
    client.setOptions(settings.options());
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
    if (newer instanceof LettuceSettings lettuce) {
      client.setOptions(lettuce.options());
      settings = lettuce;
    }
  }

  @Override
  public boolean readsFromReplicas() {
    return settings.readsFromReplicas();
  }

  @Override
  public Duration connectTimeout() {
    return settings.connectTimeout();
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address server) {
    return completedFuture(server)
        .thenCompose(this::uriOf)
        .thenCompose(uri -> client.connectAsync(ByteArrayCodec.INSTANCE, uri))
        .thenApply(connection -> new LettuceLink(connection, loop.thread()));
  }

  @Override
  public CompletableFuture<RedisLink> connectToSubscribe(Address server) {
    return completedFuture(server)
        .thenCompose(this::uriOf)
        .thenCompose(uri -> client.connectPubSubAsync(ByteArrayCodec.INSTANCE, uri))
        .thenApply(connection -> new LettuceLink(connection, loop.thread()));
  }

  private CompletableFuture<RedisURI> uriOf(Address server) {
    return credentials.resolve(settings.uriOf(server));
  }

  @Override
  public void close() {
    // The client holds nothing but connections, which end with their thread.
    loop.close();
  }
}
