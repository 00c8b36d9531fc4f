package dev.distlock.internal.redis;

import java.util.List;

/**
 * What one probe learnt about a server's replicas.
 *
 * @param online whether it has one now
 * @param backlog whether it has had one, or been one, within {@code repl-backlog-ttl}
 * @param departures how often one has left it
 * @param id names its history of writes
 * @param formerId after a promotion, the id of the primary that it replaced
 */
record Replication(boolean online, boolean backlog, long departures, String id, String formerId) {

  /** Reads the reply of {@code replicas.lua}. */
  static Replication of(List<Object> reply) {
    return new Replication(
        ScriptOperation.isYes(reply.get(0)),
        ScriptOperation.isYes(reply.get(1)),
        (Long) reply.get(2),
        LuaScript.text(reply.get(3)),
        LuaScript.text(reply.get(4)));
  }

  /** Returns whether this server was promoted to replace that one. */
  boolean succeeds(Replication earlier) {
    return !formerId.isEmpty() && formerId.equals(earlier.id);
  }

  /** All that can be learnt without {@code INFO}. */
  static Replication blind(boolean online) {
    return new Replication(online, false, 0, "", "");
  }
}
