package dev.distlock.internal.redis.recovery;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.redis.client.RedisLink;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * What {@code roll.lua} answers to a heartbeat.
 *
 * @param server the run of Redis that answered; empty where {@code INFO} is denied
 * @param time that server's clock, in microseconds
 * @param voidEpochs the epochs before this one in the server's data, between commas
 * @param beats counts the heartbeats of all nodes, this one included
 * @param ageMillis how long the server has been known to be the primary since the epoch began
 * @param joined whether an open list lacked the sender
 * @param awaited while the epoch is closed, the nodes that have yet to answer
 * @param list the nodes, if the epoch is open and the sender lacked this version
 * @param skew what fences add to the server's clock, in microseconds
 * @param clock a bound on the server's fences: its clock plus the skew, or its counter
 * @param offset the server's replication offset before this heartbeat
 * @param acknowledged the offset that all its replicas have reached
 * @param answeringReplicas how many of them could acknowledge a write, unless they are unknown
 * @param eviction the policy in force, or "unknown"
 * @param outOfMemory whether the server would have refused an acquire for that reason
 */
public record RollReply(
    String epoch,
    boolean open,
    String server,
    long time,
    String voidEpochs,
    long beats,
    long ageMillis,
    boolean joined,
    List<Entry> awaited,
    RollList list,
    KnownTo knownTo,
    long skew,
    long clock,
    Replicas replicas,
    long offset,
    long acknowledged,
    long answeringReplicas,
    String eviction,
    boolean outOfMemory) {

  /** What the replicas that the roll remembers show. */
  public enum Replicas {
    NONE,
    /** Each has acknowledged within two seconds, so none had been promoted by then. */
    PRESENT,
    MISSING,
    /** {@code INFO} is denied, or does not list them. */
    UNKNOWN
  }

  /** Which other nodes know that the sender has joined the list, or has left it. */
  public enum KnownTo {
    AN_ENROLLED_NODE,
    /** All, though none of them is enrolled. There may be no other node. */
    ALL,
    TOO_FEW
  }

  /**
   * A node on the roll.
   *
   * @param keepsDeadline whether it has sent no heartbeat in this epoch, and follows the rule that
   *     lets its deadline outlast an epoch. Nodes of 0.2.0 do not
   */
  public record Entry(String name, long sessionMillis, boolean keepsDeadline) {
    private static final Pattern FORM = Pattern.compile("(\\S+)/(\\d+)/(\\w) ");
    private static final String REMEMBERED = "r";

    /** Goes before the session time, where nodes of 0.2.0 read it as a leading zero. */
    private static final String KEEPS_DEADLINE = "0";

    /** Returns the session time as the list shows it for a node of this release. */
    static String listedSession(Duration sessionTime) {
      return KEEPS_DEADLINE + sessionTime.toMillis();
    }

    static List<Entry> allOf(String nodes) {
      return FORM.matcher(nodes).results().map(Entry::of).toList();
    }

    private static Entry of(MatchResult entry) {
      String session = entry.group(2);
      boolean keepsDeadline =
          entry.group(3).equals(REMEMBERED) && session.startsWith(KEEPS_DEADLINE);
      return new Entry(entry.group(1), Long.parseLong(session), keepsDeadline);
    }
  }

  /** One version of the roll's list, in the script's own form. */
  public record RollList(String lineage, String epoch, long version, String nodes) {
    static final RollList NONE = new RollList("", "", 0, "");
  }

  public static RollReply of(List<Object> pairs) {
    Map<String, String> fields = new HashMap<>();
    for (int i = 0; i < pairs.size(); i += 2) {
      fields.put(RedisLink.text(pairs.get(i)), RedisLink.text(pairs.get(i + 1)));
    }
    UnaryOperator<String> text = name -> requireNonNull(fields.get(name), name);
    ToLongFunction<String> number = name -> Long.parseLong(text.apply(name));
    String epoch = text.apply("epoch");
    return new RollReply(
        epoch,
        number.applyAsLong("open") == 1,
        text.apply("server"),
        number.applyAsLong("time"),
        text.apply("void"),
        number.applyAsLong("beats"),
        number.applyAsLong("age"),
        number.applyAsLong("joined") == 1,
        Entry.allOf(text.apply("awaited")),
        new RollList(
            text.apply("lineage"), epoch, number.applyAsLong("version"), text.apply("list")),
        KnownTo.valueOf(text.apply("knownTo")),
        number.applyAsLong("skew"),
        number.applyAsLong("clock"),
        Replicas.valueOf(text.apply("replicas")),
        number.applyAsLong("offset"),
        number.applyAsLong("acknowledged"),
        number.applyAsLong("answeringReplicas"),
        text.apply("eviction"),
        number.applyAsLong("outOfMemory") == 1);
  }

  /** Returns whether the epoch is still closed, though every live node has had time to answer. */
  public boolean isStalled() {
    return !open && Duration.ofMillis(ageMillis).toNanos() > Timing.AWAY;
  }

  public boolean canEvict() {
    return !eviction.equals("noeviction");
  }

  /** Returns whether the server also evicts keys that have no expiry, such as fence counters. */
  public boolean evictsAnyKey() {
    return eviction.startsWith("allkeys");
  }

  /** Without {@code INFO}, nothing in a reply tells this server from another. */
  boolean isInfoDenied() {
    return server.isEmpty();
  }

  /** Returns whether the reply brings a version of the list that the sender lacked. */
  public boolean hasNewList() {
    return !list.nodes().isEmpty();
  }

  /** Returns the server's time when the epoch began, which is part of the epoch's name. */
  long began() {
    return Long.parseLong(epoch.substring(epoch.indexOf('-') + 1));
  }

  /** A server's name ends with the primary that it replaced, if any. */
  boolean mayHaveBeenPromoted() {
    return !server.endsWith(" ");
  }
}
