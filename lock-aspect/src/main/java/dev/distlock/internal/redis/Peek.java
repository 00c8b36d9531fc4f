package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.recovery.RollReply;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * What {@code peek.lua} shows of the server that a link has reached.
 *
 * @param epoch that of its roll; empty if it has none
 * @param lastBeat the number of this node's last heartbeat there, or 0
 */
record Peek(String epoch, long lastBeat, String server) {
  /** Sends the script's source, as the link may lead to a server that has never seen it. */
  static CompletableFuture<Peek> through(RedisLink link, List<byte[]> rollKeys, String node) {
    List<byte[]> args = LuaScript.encode(List.of(node));
    return link.submit(() -> LuaScript.PEEK.bySource(link, rollKeys, args)).thenApply(Peek::decode);
  }

  private static Peek decode(List<Object> reply) {
    List<String> texts = reply.stream().map(RedisLink::text).toList();
    return new Peek(texts.get(0), Long.parseLong(texts.get(1)), texts.get(2));
  }

  /** Returns whether the server has the heartbeat that got this reply, and so is the same one. */
  boolean shows(RollReply heartbeat) {
    return epoch.equals(heartbeat.epoch()) && lastBeat >= heartbeat.beats();
  }
}
