package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.redis.PrimaryConnection.TimedReply;
import dev.distlock.internal.redis.RollReply.Replicas;
import dev.distlock.internal.redis.client.Deployment;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.client.Topology;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.StoreFault;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Keeps this node on the roll over one connection: it beats, finds vouches, and answers epochs. */
final class Heartbeat {
  private static final long GAP = SECONDS.toNanos(1);
  private static final long HURRIED_GAP = MILLISECONDS.toNanos(50);

  /** For what has gone on too long to be worth watching closely, and between questions. */
  private static final long PATIENT_GAP = MILLISECONDS.toNanos(200);

  /** Well within the least session time, for which the other nodes would wait on a new server. */
  private static final long ADDRESS_GAP = SECONDS.toNanos(5);

  private static final long HURRY_MILLIS = 2_000;

  private final StoreParts parts;
  private final Clock clock;
  private final Shard shard;
  private final RollMembership membership;
  private final PrimaryConnection connection;
  private final Topology topology;
  private final List<byte[]> keys;
  private final AtomicBoolean settling = new AtomicBoolean();

  // Guarded by this.
  private Alarm nextBeat = Alarm.NONE;
  private boolean beating;
  private boolean again;
  private boolean stopped;

  // Used on the link's thread only.
  private long askedAt;

  Heartbeat(StoreParts parts, Shard shard, PrimaryConnection connection, Topology topology) {
    this.parts = parts;
    this.clock = parts.clock();
    this.shard = shard;
    this.membership = shard.membership;
    this.connection = connection;
    this.topology = topology;
    askedAt = clock.now() - PATIENT_GAP;
    keys = List.of(parts.layout().fence(shard.slot), parts.layout().roll(shard.slot));
  }

  /** Beats now, or as soon as the heartbeat under way is answered. */
  void beat() {
    CompletableFuture<TimedReply> sent;
    long began = clock.now();
    synchronized (this) {
      again = beating;
      if (beating || stopped) {
        return;
      }
      beating = true;
      nextBeat.cancel();
      sent = send("beat"); // Under the monitor, so that none follows a leave.
    }
    sent.thenApply(reply -> began + heard(RollReply.of(reply.values()), reply.sentAt()))
        .exceptionally(this::failed)
        .whenComplete((instant, bug) -> beatAt(bug == null ? instant : began + GAP));
  }

  private synchronized void beatAt(long instant) {
    beating = false;
    if (!stopped) {
      nextBeat = clock.at(again ? Math.min(instant, clock.now()) : instant, this::beat);
    }
  }

  /** Sends a last heartbeat, whose reply is not read. */
  CompletableFuture<?> stopWith(String verb) {
    stop();
    return send(verb);
  }

  synchronized void stop() {
    stopped = true;
    nextBeat.cancel();
  }

  private CompletableFuture<TimedReply> send(String verb) {
    return connection.callRoll(keys, membership.request(verb, clock.now()));
  }

  /** Returns the gap to the next heartbeat. */
  private long heard(RollReply reply, long sentAt) {
    RollReply before;
    synchronized (this) {
      if (stopped) {
        return 0; // A late reply must not overrule those on the next connection.
      }
      before = membership.roll();
      membership.heard(reply, sentAt, clock.now());
    }
    findVouch(reply, sentAt);
    shard.heard(connection, before, reply);
    if (!membership.isSettled()) {
      settle(reply);
    } else if (!parts.driver().isDirect() && parts.layout().isSharded()) {
      topology.refresh(); // Such a driver follows a slot to another shard without telling us.
    }
    boolean listChanged = !reply.list().nodes().isEmpty();
    if (listChanged) {
      return 0; // A newcomer is waiting to be known.
    } else if (reply.open() && membership.isEnrolled() && membership.isSettled()) {
      return membership.isVouched(clock.now()) ? GAP : PATIENT_GAP;
    }
    // A large fleet in a hurry would keep Redis busy.
    long hurried = Math.max(HURRIED_GAP, MILLISECONDS.toNanos(membership.nodes().size()));
    return reply.open() || reply.ageMillis() < HURRY_MILLIS
        ? hurried
        : Math.max(hurried, PATIENT_GAP);
  }

  /** Returns when to beat next. */
  private long failed(Throwable failure) {
    if (RedisErrors.isMissingScript(failure)) {
      return 0;
    }
    StoreFault fault = RedisErrors.ofCall(failure);
    if (fault.kind() != StoreFault.Kind.IN_DOUBT) {
      shard.failed(fault); // Otherwise the connection ends, and gives its own reason.
    }
    connection.react(fault);
    return clock.now() + (fault.kind() == StoreFault.Kind.PERMANENT ? GAP : PATIENT_GAP);
  }

  /** The replicas can show that the server is still the primary. Otherwise, ask who names it. */
  private void findVouch(RollReply reply, long sentAt) {
    Deployment.Kind kind = parts.driver().deployment().kind();
    boolean shown =
        reply.replicas() == Replicas.PRESENT
            || (reply.replicas() == Replicas.NONE && kind != Deployment.Kind.SENTINEL);
    if (shown) {
      membership.vouched(reply, sentAt, clock.now());
    }
    // An address can also be pointed at a server that never was a replica.
    boolean addressIsDue =
        kind == Deployment.Kind.ADDRESS
            && sentAt - askedAt >= ADDRESS_GAP
            && connection.lastUsedAt() > askedAt;
    if (addressIsDue || (!shown && sentAt - askedAt >= PATIENT_GAP)) {
      askedAt = sentAt;
      (kind == Deployment.Kind.ADDRESS
              ? isStillAtItsAddress(reply)
              : topology.isNamedByMajority(connection.server, shard.slot))
          .whenComplete(
              (named, failure) -> {
                if (failure == null && named) {
                  membership.vouched(reply, sentAt, clock.now());
                  shard.announceIfAvailable();
                } else if (failure == null
                    && kind == Deployment.Kind.ADDRESS
                    && membership.isIn(reply.epoch())) {
                  connection.end(
                      new StoreFault(
                          StoreFault.Kind.REFUSED,
                          "the address of Redis leads to another server",
                          null));
                } else {
                  topology.refresh();
                }
              });
    }
  }

  /** A new connection has reached the same server if it finds the heartbeat just written. */
  private CompletableFuture<Boolean> isStillAtItsAddress(RollReply reply) {
    List<byte[]> args =
        Stream.of("verb", "peek", "node", parts.node()).map(word -> word.getBytes(UTF_8)).toList();
    return parts
        .driver()
        .connect(connection.server)
        .thenCompose(
            link -> {
              Alarm silence =
                  clock.at(clock.now() + parts.settings().timeout().toNanos(), link::close);
              return completedFuture(link)
                  .thenComposeAsync(on -> LuaScript.ROLL.run(on, true, keys, args), link)
                  .handle(
                      (found, failure) -> {
                        silence.cancel();
                        link.close();
                        if (failure != null && !RedisErrors.isMissingScript(failure)) {
                          throw RedisErrors.ofCall(failure);
                        }
                        return failure == null
                            && RedisLink.text(found.get(0)).equals(reply.epoch())
                            && Long.parseLong(RedisLink.text(found.get(1))) >= reply.beats();
                      });
            });
  }

  /** Puts this node's locks back, and then answers the roll. */
  private void settle(RollReply reply) {
    if (settling.compareAndSet(false, true)) {
      // Slots may have moved to this shard, or a failover may have changed who serves them.
      (parts.layout().isSharded() ? topology.refresh() : completedFuture(true))
          .thenCompose(routes -> shard.putBack(reply))
          .whenComplete(
              (complete, failure) -> {
                settling.set(false);
                if (failure == null && complete) {
                  membership.settled(reply.epoch());
                  beat();
                }
              });
    }
  }
}
