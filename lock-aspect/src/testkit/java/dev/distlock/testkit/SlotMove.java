package dev.distlock.testkit;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.KeyListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;

/** The migration of one Cluster slot, in steps between which a test can act. */
public final class SlotMove {
  private static final int MIGRATE_TIMEOUT_MILLIS = 5_000;

  private final ClusterRedis cluster;
  private final int slot;
  private final RedisServer source;
  private final RedisServer target;

  SlotMove(ClusterRedis cluster, int slot, RedisServer source, RedisServer target) {
    this.cluster = cluster;
    this.slot = slot;
    this.source = source;
    this.target = target;
    target.commands().clusterSetSlotImporting(slot, source.commands().clusterMyId());
    source.commands().clusterSetSlotMigrating(slot, target.commands().clusterMyId());
  }

  /** Moves up to {@code limit} keys, and returns how many it found. */
  public int moveKeys(int limit) {
    // Lettuce's own method decodes the names as text, which damages binary ones.
    ByteArrayCodec codec = ByteArrayCodec.INSTANCE;
    List<byte[]> keys =
        source
            .binaryCommands()
            .dispatch(
                CommandType.CLUSTER,
                new KeyListOutput<>(codec),
                new CommandArgs<>(codec).add("GETKEYSINSLOT").add(slot).add(limit));
    for (byte[] key : keys) {
      source.binaryCommands().migrate(Ports.HOST, target.port(), key, 0, MIGRATE_TIMEOUT_MILLIS);
    }
    return keys.size();
  }

  /** Moves the remaining keys and gives the slot to the target. */
  public void finish() {
    Poll.until("slot " + slot + " is empty on " + source, () -> moveKeys(1_000) == 0);
    String targetId = target.commands().clusterMyId();
    target.commands().clusterSetSlotNode(slot, targetId);
    cluster.primaries().forEach(node -> node.commands().clusterSetSlotNode(slot, targetId));
    cluster.awaitAgreement();
  }
}
