package dev.distlock.internal.redis.client;

import dev.distlock.internal.Text;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One server of a cluster, as a line of {@code CLUSTER NODES} describes it.
 *
 * @param ip empty for a server that has never met another, or has lost its address
 * @param hostName the name that it announces; empty if it has none
 * @param working false if it has failed, has no address, or has yet to be greeted
 * @param slots the runs of slots that it serves, in order, with a gap between any two
 */
public record ClusterNode(
    String ip, String hostName, int port, boolean working, List<Slots> slots) {
  private static final int ADDRESS_FIELD = 1;
  private static final int FLAGS_FIELD = 2;
  private static final int FIRST_SLOT_FIELD = 8;

  /** {@code ip:port@busPort,hostName,more}. An IPv6 address has colons of its own. */
  private static final Pattern ADDRESS =
      Pattern.compile("\\[?(?<ip>[^@,\\]]*)]?:(?<port>\\d+)(?:@[^,]*)?(?:,(?<name>[^,]*).*)?");

  /** Does not match a slot on the move, such as {@code [7->-id]}: its server lists it as well. */
  private static final Pattern SLOTS = Pattern.compile("(?<first>\\d+)(?:-(?<last>\\d+))?");

  /** Leaves out {@code fail?}, which is only one server's suspicion. */
  private static final Set<String> NOT_WORKING = Set.of("fail", "noaddr", "handshake");

  /** Both ends are included. */
  public record Slots(int first, int last) {}

  /** Keeps every line, as a failed server and its successor may have the same address. */
  public static List<ClusterNode> parseAll(String clusterNodes) {
    return clusterNodes.lines().filter(line -> !line.isBlank()).map(ClusterNode::parse).toList();
  }

  private static ClusterNode parse(String line) {
    String[] fields = line.strip().split(" ", -1);
    Matcher address =
        ADDRESS.matcher(fields.length < FIRST_SLOT_FIELD ? "" : fields[ADDRESS_FIELD]);
    if (!address.matches()) {
      throw new IllegalArgumentException(
          "CLUSTER NODES gave a line of an unknown form: " + Text.quote(line));
    }
    BitSet served = new BitSet();
    for (int i = FIRST_SLOT_FIELD; i < fields.length; i++) {
      Matcher run = SLOTS.matcher(fields[i]);
      if (run.matches()) {
        String last = Objects.requireNonNullElse(run.group("last"), run.group("first"));
        served.set(Integer.parseInt(run.group("first")), Integer.parseInt(last) + 1);
      }
    }
    return new ClusterNode(
        address.group("ip"),
        Objects.requireNonNullElse(address.group("name"), ""),
        Integer.parseInt(address.group("port")),
        Stream.of(fields[FLAGS_FIELD].split(",", -1)).noneMatch(NOT_WORKING::contains),
        runsOf(served));
  }

  /** Joins neighbouring slots, so that two views of the same slots are equal. */
  static List<Slots> runsOf(BitSet served) {
    List<Slots> runs = new ArrayList<>();
    int first = served.nextSetBit(0);
    while (first >= 0) {
      int end = served.nextClearBit(first);
      runs.add(new Slots(first, end - 1));
      first = served.nextSetBit(end);
    }
    return List.copyOf(runs);
  }

  /** Takes the server that gave this description, whose host serves where there is no other. */
  Address address(Address describedBy, boolean byHostName) {
    String host = byHostName && !hostName.isEmpty() ? hostName : ip;
    return new Address(host.isEmpty() ? describedBy.host() : host, port);
  }
}
