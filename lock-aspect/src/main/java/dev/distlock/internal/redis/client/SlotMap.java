package dev.distlock.internal.redis.client;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * One informant's view of which primary serves which slots.
 *
 * @param ranges in the order of their slots
 * @param nodes the cluster's working nodes, replicas included
 */
public record SlotMap(List<Range> ranges, List<Address> nodes) {
  public static final SlotMap EMPTY = new SlotMap(List.of(), List.of());
  private static final Pattern SLOTS = Pattern.compile("(\\d+)(?:-(\\d+))?");

  /** Both ends are included. */
  public record Range(int first, int last, Address primary) {}

  public SlotMap {
    ranges = ranges.stream().sorted(Comparator.comparingInt(Range::first)).toList();
  }

  static SlotMap allOn(Address primary) {
    return new SlotMap(
        List.of(new Range(0, ClusterSlotHashUtil.SLOT_COUNT - 1, primary)), List.of());
  }

  /** Reads {@code CLUSTER NODES}: {@code ip:port@bus,hostname}, where a lone node has no ip. */
  static SlotMap parse(String clusterNodes, Address informant, boolean byHostName) {
    List<Range> ranges = new ArrayList<>();
    List<Address> nodes = new ArrayList<>();
    for (String line : clusterNodes.strip().lines().toList()) {
      String[] fields = line.split(" ", -1);
      String endpoint = fields[1].replaceFirst("[@,].*", "");
      int colon = endpoint.lastIndexOf(':');
      String ip = colon == 0 ? informant.host() : endpoint.substring(0, colon);
      String name = byHostName ? (fields[1] + ",").split(",", -1)[1] : "";
      Address node =
          new Address(name.isEmpty() ? ip : name, Integer.parseInt(endpoint.substring(colon + 1)));
      if (Collections.disjoint(
          List.of(fields[2].split(",", -1)), List.of("fail", "noaddr", "handshake"))) {
        nodes.add(node);
      }
      for (int i = 8; i < fields.length; i++) {
        Matcher slots = SLOTS.matcher(fields[i]);
        if (slots.matches()) {
          String last = Objects.requireNonNullElse(slots.group(2), slots.group(1));
          ranges.add(new Range(Integer.parseInt(slots.group(1)), Integer.parseInt(last), node));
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
