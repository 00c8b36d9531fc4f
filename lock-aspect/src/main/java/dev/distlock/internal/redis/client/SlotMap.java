package dev.distlock.internal.redis.client;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisClusterNode.Flag;

/**
 * One informant's view of which primary serves which slots.
 *
 * @param ranges in the order of their slots
 * @param nodes the cluster's working nodes, replicas included
 */
public record SlotMap(List<Range> ranges, List<Address> nodes) {
  public static final SlotMap EMPTY = new SlotMap(List.of(), List.of());
  private static final List<Flag> NOT_WORKING = List.of(Flag.FAIL, Flag.NOADDR, Flag.HANDSHAKE);

  /** Both ends are included. */
  public record Range(int first, int last, Address primary) {}

  public SlotMap {
    ranges = ranges.stream().sorted(Comparator.comparingInt(Range::first)).toList();
  }

  static SlotMap allOn(Address primary) {
    return new SlotMap(
        List.of(new Range(0, ClusterSlotHashUtil.SLOT_COUNT - 1, primary)), List.of());
  }

  /** Reads an informant's {@code CLUSTER NODES}, in which a lone node has no ip. */
  static SlotMap of(Iterable<RedisClusterNode> cluster, Address informant, boolean byHostName) {
    List<Range> ranges = new ArrayList<>();
    List<Address> nodes = new ArrayList<>();
    for (RedisClusterNode node : cluster) {
      String known = byHostName && node.getName() != null ? node.getName() : node.getHost();
      String host = known == null || known.isEmpty() ? informant.host() : known;
      Address address = new Address(host, Objects.requireNonNullElse(node.getPort(), 0));
      if (NOT_WORKING.stream().noneMatch(node.getFlags()::contains)) {
        nodes.add(address);
      }
      int[] slots = node.getSlotRange().getSlotsArray();
      for (int first = 0, last = 0; last < slots.length; last++) {
        if (last + 1 == slots.length || slots[last + 1] != slots[last] + 1) {
          ranges.add(new Range(slots[first], slots[last], address));
          first = last + 1;
        }
      }
    }
    return new SlotMap(ranges, nodes);
  }

  public Optional<Address> primaryOf(int slot) {
    return ranges.stream()
        .filter(range -> range.first <= slot && slot <= range.last)
        .map(Range::primary)
        .findFirst();
  }

  List<Address> primaries() {
    return ranges.stream().map(Range::primary).distinct().toList();
  }
}
