package dev.distlock.internal.redis;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.redis.client.RedisLink;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.springframework.util.StringUtils;

/**
 * What {@code roll.lua} answers to a heartbeat.
 *
 * @param voidEpochs the epochs before this one in the server's data, between commas
 * @param beats counts the heartbeats of all nodes, this one included
 * @param ageMillis how long the server has been known to be the primary since the epoch began
 * @param joined whether an open list lacked the sender
 * @param awaited while the epoch is closed, the nodes that have yet to answer
 * @param list the nodes, if the epoch is open and the sender lacked this version
 * @param witnesses which nodes know of a sender that is not enrolled: "veteran", "all" or "few"
 * @param skew what fences add to the server's clock, in microseconds
 * @param clock a bound on the server's fences: its clock plus the skew, or its counter
 * @param offset the server's replication offset before this heartbeat
 * @param acknowledged the offset that all its replicas have reached
 * @param eviction the policy in force, or "unknown"
 */
record RollReply(
    String epoch,
    boolean open,
    String voidEpochs,
    long beats,
    long ageMillis,
    boolean joined,
    List<String> awaited,
    RollList list,
    String witnesses,
    long skew,
    long clock,
    Replicas replicas,
    long offset,
    long acknowledged,
    String eviction) {

  /** What the replicas that the roll remembers show. */
  enum Replicas {
    NONE,
    /** Each has acknowledged within two seconds, so none had been promoted by then. */
    PRESENT,
    MISSING,
    /** {@code INFO} is denied. */
    UNKNOWN
  }

  /** One version of the roll's list, in the script's own form. */
  record RollList(String lineage, String epoch, long version, String nodes) {
    static final RollList NONE = new RollList("", "", 0, "");

    List<String> names() {
      return words(nodes).stream()
          .map(entry -> entry.substring(0, entry.lastIndexOf('/', entry.length() - 3)))
          .toList();
    }
  }

  static RollReply of(List<Object> pairs) {
    Map<String, String> fields = new HashMap<>();
    for (int i = 0; i < pairs.size(); i += 2) {
      fields.put(RedisLink.text(pairs.get(i)), RedisLink.text(pairs.get(i + 1)));
    }
    UnaryOperator<String> text = name -> requireNonNull(fields.get(name), name);
    ToLongFunction<String> number = name -> Long.parseLong(text.apply(name));
    return new RollReply(
        text.apply("epoch"),
        number.applyAsLong("open") == 1,
        text.apply("void"),
        number.applyAsLong("beats"),
        number.applyAsLong("age"),
        number.applyAsLong("joined") == 1,
        words(text.apply("awaited")),
        new RollList(
            text.apply("lineage"),
            text.apply("epoch"),
            number.applyAsLong("version"),
            text.apply("list")),
        text.apply("witnesses"),
        number.applyAsLong("skew"),
        number.applyAsLong("clock"),
        Replicas.valueOf(text.apply("replicas")),
        number.applyAsLong("offset"),
        number.applyAsLong("acknowledged"),
        text.apply("eviction"));
  }

  boolean canEvict() {
    return !eviction.equals("noeviction");
  }

  boolean voids(String earlierEpoch) {
    return voidEpochs.contains("," + earlierEpoch + ",");
  }

  private static List<String> words(String text) {
    return List.of(StringUtils.tokenizeToStringArray(text, " "));
  }
}
