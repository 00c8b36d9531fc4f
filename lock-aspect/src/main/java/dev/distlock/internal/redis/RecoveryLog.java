package dev.distlock.internal.redis;

import static java.util.stream.Collectors.joining;

import dev.distlock.internal.Text;
import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.redis.recovery.Timing;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Tells an operator of one shard's recoveries: that one has begun, whom it waits for, and its end.
 *
 * <p>At first a recovery waits for every node. One that has lasted {@link Timing#AWAY} waits only
 * for the absent ones, so they are named again then. That is also when a node that has started
 * meanwhile logs it: any sooner, it could be the first start of a fleet, which has lost nothing.
 */
final class RecoveryLog {
  private static final Log LOG = LogFactory.getLog(RedisLockStore.class);
  private static final int NODES_SHOWN = 10;

  /** What has been logged of the present recovery. */
  private enum Logged {
    NOTHING,
    BEGINNING,
    ABSENT_NODES
  }

  private final RollMembership membership;
  private final AtomicReference<Logged> logged = new AtomicReference<>(Logged.NOTHING);

  RecoveryLog(RollMembership membership) {
    this.membership = membership;
  }

  /** This node has seen an open epoch end. */
  void began(String server, long now) {
    logged.set(Logged.BEGINNING);
    LOG.warn(beginning(server) + waitFor(membership.othersAwaited(), now));
  }

  /** Takes each reply to a heartbeat. */
  void heard(String server, RollReply reply, long now) {
    if (reply.open()) {
      if (logged.getAndSet(Logged.NOTHING) != Logged.NOTHING) {
        LOG.info("Recovery has ended: Redis at " + server + " gives out locks again");
      }
    } else if (reply.isStalled() && logged.get() != Logged.ABSENT_NODES) {
      nameAbsentNodes(server, now);
    }
  }

  private void nameAbsentNodes(String server, long now) {
    List<RollReply.Entry> absent = membership.othersAwaited();
    if (!absent.isEmpty()) {
      String opening =
          logged.getAndSet(Logged.ABSENT_NODES) == Logged.NOTHING
              ? beginning(server)
              : "Recovery goes on: Redis at " + server + " still gives out no new locks";
      LOG.warn(opening + waitFor(absent, now));
    }
  }

  private static String beginning(String server) {
    return "Recovery has begun: Redis at %s may have lost locks, and the nodes are putting them back"
        .formatted(server);
  }

  private String waitFor(List<RollReply.Entry> nodes, long now) {
    if (nodes.isEmpty()) {
      return "";
    }
    String names =
        nodes.stream()
            .limit(NODES_SHOWN)
            .map(node -> Text.quote(node.name()))
            .collect(joining(", "));
    String more =
        nodes.size() > NODES_SHOWN ? " and " + (nodes.size() - NODES_SHOWN) + " more" : "";
    return ". New locks wait up to %d s for %s%s. To give up on a node that you know to be dead, send DELETE /actuator/distributedlocks?node=<its name> to a node with management.endpoint.distributedlocks.access=unrestricted"
        .formatted(membership.secondsLeft(nodes, now), names, more);
  }
}
