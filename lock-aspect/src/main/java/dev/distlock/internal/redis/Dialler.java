package dev.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.client.Topology;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.StoreFault;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Connects to a slot's primary, again and again until it is stopped. Attempts overlap, and the
 * first to succeed wins. So a slow login gets its time, and a silent address delays no other.
 */
final class Dialler {
  /** Called without the dialler's monitor. */
  interface Listener {
    /** Returns whether the link is wanted. If so, the listener has stopped the dialler. */
    boolean adopt(Address server, RedisLink link);

    void dialFailed(StoreFault cause);
  }

  private static final long AFTER_FAILURE = MILLISECONDS.toNanos(100);
  private static final long AFTER_SILENCE = MILLISECONDS.toNanos(500);

  private final StoreParts parts;
  private final Topology topology;
  private final int slot;
  private final Listener listener;

  @GuardedBy("this")
  private boolean dialling;

  @GuardedBy("this")
  private Alarm nextAttempt = Alarm.NONE;

  @GuardedBy("this")
  private long stoppedAt = Long.MIN_VALUE / 2;

  Dialler(StoreParts parts, Topology topology, int slot, Listener listener) {
    this.parts = parts;
    this.topology = topology;
    this.slot = slot;
    this.listener = listener;
  }

  /**
   * Waits a little if the last connection was brief, or a server that hangs up would be flooded.
   */
  synchronized void start() {
    dialling = true;
    attemptAfter(Math.max(0, stoppedAt + AFTER_FAILURE - parts.now()));
  }

  synchronized void stop() {
    dialling = false;
    nextAttempt.cancel();
    stoppedAt = parts.now();
  }

  /** Moves the next attempt. Returns false if none is wanted. */
  private synchronized boolean attemptAfter(long nanos) {
    nextAttempt.cancel();
    nextAttempt = dialling ? parts.clock().after(nanos, this::attempt) : Alarm.NONE;
    return dialling;
  }

  /**
   * Tries the last known address at once, so that silent sentinels or cluster nodes delay nothing.
   */
  private void attempt() {
    if (attemptAfter(AFTER_SILENCE)) {
      topology.refresh();
      topology.primaryOf(slot).ifPresent(this::connect);
    }
  }

  private void connect(Address server) {
    CompletableFuture<RedisLink> attempt = parts.driver().connect(server);
    CallbackGuard guard = parts.guard();
    guard.whenDone(
        "taking over a new connection",
        attempt,
        (link, failure) -> attempted(server, link, failure));
  }

  private void attempted(Address server, @Nullable RedisLink link, @Nullable Throwable failure) {
    if (link != null) {
      if (!listener.adopt(server, link)) {
        link.close();
      }
    } else if (attemptAfter(AFTER_FAILURE)) {
      listener.dialFailed(RedisErrors.ofConnect(requireNonNull(failure)));
    }
  }
}
