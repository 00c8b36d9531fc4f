package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.faults.Fixture;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.TurnNotice;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.KillArgs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A replica is promoted, and its old primary goes on taking writes. */
class ReplacedPrimaryTest extends Fixture {

  private final RedisServer old = own(RedisServer.start());
  private final RedisServer successor = own(old.startReplica());

  /** Stands for whatever names the primary: a sentinel, or DNS. */
  private final FaultProxy directory = own(FaultProxy.start(old.port()));

  @Test
  void nodeThatStartsJustAfterThePromotionDoesNotTrustIt() {
    promote(successor, old);

    LockNode late = node(directory.springProperties(), "distributed-lock.redis-timeout=1s");

    assertUnavailable(late.locks(), KEY);
  }

  @Test
  @Tag("matrix")
  void primaryThatLostItsReplicaLongAgoIsTrustedAtOnce() {
    successor.kill();
    old.commands().configSet("repl-backlog-ttl", "1");
    eventually().until(() -> old.info("repl_backlog_active").equals("0"));

    take(node(directory.springProperties()).locks(), KEY).close();

    assertThat(calls(old, "wait")).isZero();
  }

  @Test
  void itsGrantGivesNoLeaseToANodeThatHasMovedOn() {
    LockNode waiter = readyNode(directory.springProperties());
    LockStore store = waiter.bean(LockRuntime.class).store();
    CompletableFuture<TurnNotice> grant = new CompletableFuture<>();
    store.onTurn(grant::complete);
    Owner owner = new Owner(0, KEY, new LeaseSpec(false, 1, 30_000, 0));
    old.commands().set(REDIS_KEY, "another node");
    eventually()
        .until(() -> store.acquire(owner, 1, true).join().isEmpty() && store.announcesTurns());
    long askedBy = System.nanoTime();

    promote(successor, old);
    moveOn(waiter.locks());
    // What a release on the old primary sends. The place itself might expire on a slow machine.
    old.commands().publish(old.commands().pubsubChannels().get(0), "0 1 1 " + REDIS_KEY);

    assertThat(grant).succeedsWithin(PATIENTLY);
    long leaseEnd = askedBy + MILLISECONDS.toNanos(grant.join().validMillis());
    assertThat(leaseEnd).isLessThan(System.nanoTime());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("matrix")
  void nodeThatIsSentBackToItDoesNotTrustIt(boolean restarted) {
    DistributedLocks locks = readyNode(directory.springProperties()).locks();
    promote(successor, old);
    moveOn(locks);
    if (restarted) {
      old.restart();
    }

    directory.redirect(old.port());
    directory.cutConnections();

    assertUnavailable(locks, KEY).withMessageContaining("replica");
  }

  @Test
  @Tag("matrix")
  void nodeThatWasLongDisconnectedDoesNotTrustIt() {
    DistributedLocks locks = readyNode(directory.springProperties()).locks();
    directory.cutConnections();
    eventually().during(Duration.ofSeconds(5)).until(() -> hasReplica(old));

    promote(successor, old);

    assertUnavailable(locks, KEY).withMessageContaining("replica");
  }

  @Test
  void replicaThatIsPromotedBetweenTwoProbesCounts() {
    RedisServer returning = own(RedisServer.start());
    DistributedLocks locks = readyNode(directory.springProperties()).locks();
    promote(successor, old);
    moveOn(locks);

    returning.commands().replicaof(Ports.HOST, successor.port());
    eventually().until(() -> returning.info("master_link_status").equals("up"));
    promote(returning, successor);

    assertUnavailable(locks, KEY).withMessageContaining("replica");
  }

  @Test
  @Tag("matrix")
  void replicaThatCameAndWentWhileDisconnectedCounts() {
    DistributedLocks locks = readyNode(directory.springProperties()).locks();
    promote(successor, old);
    moveOn(locks);
    directory.cutConnections();

    promote(own(successor.startReplica()), successor);

    assertUnavailable(locks, KEY).withMessageContaining("replica");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("matrix")
  void itIsNotTrustedAfterARestart(boolean fromSnapshot, @TempDir Path data) throws IOException {
    DistributedLocks locks = readyNode(directory.springProperties()).locks();
    if (fromSnapshot) {
      old.commands().save();
      Path snapshot = Path.of(old.commands().configGet("dir").get("dir"), "dump.rdb");
      Files.copy(snapshot, data.resolve("dump.rdb"));
    }

    old.kill();
    successor.commands().replicaofNoOne();
    old.restart("--dir", data.toString());

    assertUnavailable(locks, KEY).withMessageContaining("replica");
  }

  @Test
  @Tag("matrix")
  void replicaThatKeepsFailingToJoinDoesNotStopLocksForGood() throws IOException {
    DistributedLocks locks = readyNode(directory.springProperties()).locks();
    promote(successor, old);
    moveOn(locks);
    successor.commands().configSet("repl-diskless-sync", "yes");
    successor.commands().configSet("repl-diskless-sync-delay", "600");
    failToJoin(successor);

    Background<LockHandle> turn = Background.start(() -> locks.acquire(KEY, PATIENTLY));

    eventually()
        .pollInterval(Duration.ofMillis(200))
        .until(
            () -> {
              failToJoin(successor);
              return turn.isDone();
            });
    turn.result().close();
  }

  /** Asks for a full copy, as a replica does, and hangs up. */
  private static void failToJoin(RedisServer primary) throws IOException {
    String before = primary.info("sync_full");
    try (Socket replica = new Socket(InetAddress.getLoopbackAddress(), primary.port())) {
      replica.getOutputStream().write("REPLCONF capa eof\r\n".getBytes(UTF_8));
      replica.getInputStream().readNBytes("+OK\r\n".length());
      replica.getOutputStream().write("PSYNC ? -1\r\n".getBytes(UTF_8));
      eventually().until(() -> !primary.info("sync_full").equals(before));
    }
  }

  private static void promote(RedisServer replica, RedisServer primary) {
    replica.commands().replicaofNoOne();
    eventually().until(() -> !hasReplica(primary));
  }

  private static boolean hasReplica(RedisServer primary) {
    return !primary.info("connected_slaves").equals("0");
  }

  /** Takes the node to the successor. Its subscription, if it has one, stays behind. */
  private void moveOn(DistributedLocks locks) {
    directory.redirect(successor.port());
    old.commands().clientKill(KillArgs.Builder.typeNormal());
    assertRecovers(locks);
  }
}
