package dev.distlock.internal.redis.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StaticCredentialsProvider;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Calls the application's credentials providers on threads of their own. Lettuce would call them on
 * the I/O thread, where one that fetches a token would hold up every connection's renewals.
 */
final class LettuceCredentials {
  /** A provider that hangs keeps its thread, and must not use up the application's. */
  private static final int MAX_CALLS = 16;

  private final Executor newThread;
  private final Semaphore calls = new Semaphore(MAX_CALLS);

  /** Attempts to connect overlap. They share an answer, so that a slow provider is not swamped. */
  @GuardedBy("this")
  private final IdentityHashMap<RedisCredentialsProvider, CompletableFuture<RedisCredentials>>
      underWay = new IdentityHashMap<>();

  LettuceCredentials(ThreadFactory threads) {
    newThread = task -> threads.newThread(task).start();
  }

  /** Returns an address like this one, to which Lettuce can connect without blocking. */
  RedisURI withoutBlocking(RedisURI uri) {
    RedisCredentialsProvider theirs = uri.getCredentialsProvider();
    if (theirs == null || theirs instanceof StaticCredentialsProvider) {
      return uri;
    }
    return new PlainlyNamedUri(uri, offTheLoop(theirs, uri.getTimeout()));
  }

  private RedisCredentialsProvider offTheLoop(RedisCredentialsProvider theirs, Duration timeout) {
    return new RedisCredentialsProvider() {
      @Override
      public Mono<RedisCredentials> resolveCredentials() {
        return Mono.fromFuture(() -> answerOf(theirs, timeout).copy());
      }

      @Override
      public boolean supportsStreaming() {
        return theirs.supportsStreaming();
      }

      /**
       * On another thread, its first AUTH would race a brief connection's close, and log an error.
       */
      @Override
      public Flux<RedisCredentials> credentials() {
        return theirs.credentials();
      }
    };
  }

  private synchronized CompletableFuture<RedisCredentials> answerOf(
      RedisCredentialsProvider provider, Duration timeout) {
    underWay.values().removeIf(CompletableFuture::isDone);
    return underWay.computeIfAbsent(
        provider, idle -> ask(idle).orTimeout(timeout.toMillis(), MILLISECONDS));
  }

  private CompletableFuture<RedisCredentials> ask(RedisCredentialsProvider provider) {
    if (!calls.tryAcquire()) {
      return CompletableFuture.failedFuture(
          new IllegalStateException("earlier calls of the credentials provider have not returned"));
    }
    return CompletableFuture.supplyAsync(() -> provider.resolveCredentials().toFuture(), newThread)
        .whenComplete((answer, failure) -> calls.release())
        .thenCompose(answer -> answer);
  }

  /** Lettuce 7 calls {@code toString} at each connect, and that would wait for the credentials. */
  @SuppressWarnings("serial")
  private static final class PlainlyNamedUri extends RedisURI {
    PlainlyNamedUri(RedisURI source, RedisCredentialsProvider credentials) {
      setHost(source.getHost());
      setPort(source.getPort());
      setSocket(source.getSocket());
      setTimeout(source.getTimeout());
      setDatabase(source.getDatabase());
      setClientName(source.getClientName());
      Optional.ofNullable(source.getLibraryName()).ifPresent(this::setLibraryName);
      Optional.ofNullable(source.getLibraryVersion()).ifPresent(this::setLibraryVersion);
      applySsl(source);
      setCredentialsProvider(credentials);
    }

    @Override
    public String toString() {
      return getSocket() != null ? getSocket() : getHost() + ":" + getPort();
    }
  }
}
