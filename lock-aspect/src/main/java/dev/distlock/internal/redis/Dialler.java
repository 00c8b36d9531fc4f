package dev.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.client.Topology;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes one connection to a slot's primary, however many attempts that takes. Attempts overlap and
 * the first to succeed wins: a slow login gets its time, and a silent address delays no other.
 */
final class Dialler {
  private static final long AFTER_FAILURE = MILLISECONDS.toNanos(100);
  private static final long AFTER_SILENCE = MILLISECONDS.toNanos(500);

  private final StoreParts parts;
  private final Topology topology;
  private final Shard shard;

  @GuardedBy("this")
  private Alarm nextAttempt = Alarm.NONE;

  @GuardedBy("this")
  private boolean done;

  Dialler(StoreParts parts, Topology topology, Shard shard) {
    this.parts = parts;
    this.topology = topology;
    this.shard = shard;
  }

  /** Returns false if no connection is wanted any more. */
  synchronized boolean attemptAfter(long nanos) {
    if (!done) {
      nextAttempt.cancel();
      nextAttempt = parts.after(nanos, this::attempt);
    }
    return !done;
  }

  /** Tries the last known address at once, so that absent informants delay nothing. */
  private void attempt() {
    if (attemptAfter(AFTER_SILENCE)) {
      topology.refresh();
      topology.map().primaryOf(shard.slot).ifPresent(this::connect);
    }
  }

  private void connect(Address server) {
    parts.driver().connect(server).whenComplete((link, failure) -> finish(server, link, failure));
  }

  /** Ends the attempts if a link to this server is what they are for, and is the first. */
  boolean accepts(Address server) {
    return topology.map().primaryOf(shard.slot).equals(Optional.of(server)) && stop();
  }

  private void finish(Address server, @Nullable RedisLink link, @Nullable Throwable failure) {
    if (link == null) {
      if (attemptAfter(AFTER_FAILURE)) {
        shard.failed(RedisErrors.ofConnect(requireNonNull(failure)));
      }
    } else if (accepts(server)) {
      shard.connected(server, link);
    } else {
      link.close();
    }
  }

  /** Returns whether a connection was still wanted. */
  synchronized boolean stop() {
    boolean wanted = !done;
    done = true;
    nextAttempt.cancel();
    return wanted;
  }
}
