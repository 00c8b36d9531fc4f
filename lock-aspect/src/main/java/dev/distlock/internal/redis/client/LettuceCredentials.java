package dev.distlock.internal.redis.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StaticCredentialsProvider;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import reactor.core.publisher.Flux;

/**
 * Calls the application's credentials providers on threads of their own. Lettuce would call them on
 * the I/O thread, where one that fetches a token would hold up every connection's renewals.
 */
final class LettuceCredentials {
  /** A provider that hangs keeps its thread, and must not use up the application's. */
  private static final int MAX_CALLS = 16;

  private final Executor newThread;
  private final Semaphore calls = new Semaphore(MAX_CALLS);

  /**
   * Attempts to connect overlap, and share a call that is still blocking its thread. A provider
   * that answers later is asked anew each time, so that one lost request does not hold up all
   * attempts.
   */
  @GuardedBy("this")
  private final IdentityHashMap<
          RedisCredentialsProvider, CompletableFuture<CompletableFuture<RedisCredentials>>>
      underWay = new IdentityHashMap<>();

  LettuceCredentials(ThreadFactory threads) {
    newThread = task -> threads.newThread(task).start();
  }

  /** Gives an address like this one, with credentials that Lettuce gets without waiting. */
  CompletableFuture<RedisURI> resolve(RedisURI uri) {
    RedisCredentialsProvider theirs = uri.getCredentialsProvider();
    if (theirs == null || theirs instanceof StaticCredentialsProvider) {
      return CompletableFuture.completedFuture(uri);
    }
    long timeout = uri.getTimeout().toMillis();
    return callOf(theirs, timeout)
        .thenCompose(answer -> answer)
        .orTimeout(timeout, MILLISECONDS)
        .thenApply(answer -> new PlainlyNamedUri(uri, immediate(answer, theirs)));
  }

  /** With any other kind of provider, the handshake would wait for a thread of the common pool. */
  private static RedisCredentialsProvider immediate(
      RedisCredentials answer, RedisCredentialsProvider theirs) {
    return new RedisCredentialsProvider.ImmediateRedisCredentialsProvider() {
      @Override
      public RedisCredentials resolveCredentialsNow() {
        return answer;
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

  /** The outer future completes when the provider has returned, and the inner with its answer. */
  private synchronized CompletableFuture<CompletableFuture<RedisCredentials>> callOf(
      RedisCredentialsProvider provider, long timeoutMillis) {
    underWay.values().removeIf(CompletableFuture::isDone);
    return underWay.computeIfAbsent(
        provider, idle -> call(idle).orTimeout(timeoutMillis, MILLISECONDS));
  }

  private CompletableFuture<CompletableFuture<RedisCredentials>> call(
      RedisCredentialsProvider provider) {
    if (!calls.tryAcquire()) {
      return CompletableFuture.failedFuture(
          new IllegalStateException("earlier calls of the credentials provider have not returned"));
    }
    return CompletableFuture.supplyAsync(() -> provider.resolveCredentials().toFuture(), newThread)
        .whenComplete((answer, failure) -> calls.release())
        .copy();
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
