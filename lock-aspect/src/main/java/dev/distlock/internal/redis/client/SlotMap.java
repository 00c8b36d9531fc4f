package dev.distlock.internal.redis.client;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * One sentinel's or cluster node's view of which primary serves which slots.
 *
 * @param ranges in the order of their slots
 * @param nodes the cluster's working nodes, replicas included
 */
public record SlotMap(List<Range> ranges, List<Address> nodes) {
  public static final SlotMap EMPTY = new SlotMap(List.of(), List.of());

  /** Both ends are included. */
  public record Range(int first, int last, Address primary) {}

  public SlotMap {
    ranges = ranges.stream().sorted(Comparator.comparingInt(Range::first)).toList();
    nodes = List.copyOf(nodes);
  }

  static SlotMap allOn(Address primary) {
    return new SlotMap(
        List.of(new Range(0, ClusterSlotHashUtil.SLOT_COUNT - 1, primary)), List.of());
  }

  static SlotMap of(List<ClusterNode> cluster, Address describedBy, boolean byHostName) {
    List<Range> ranges = new ArrayList<>();
    List<Address> nodes = new ArrayList<>();
    for (ClusterNode node : cluster) {
      Address address = node.address(describedBy, byHostName);
      if (node.working()) {
        nodes.add(address);
      }
      node.slots().forEach(run -> ranges.add(new Range(run.first(), run.last(), address)));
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
