package dev.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.recovery.LeaseRecords;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * What all the shards of one store share.
 *
 * @param node this node's name, {@code pid@host:random}
 */
record StoreParts(
    String node,
    RedisSettings settings,
    RedisDriver driver,
    KeyLayout layout,
    Clock clock,
    LeaseRecords leases) {

  long now() {
    return clock.now();
  }

  /** Runs {@code peek.lua}, by its source, as the link may lead to a server that is new to us. */
  CompletableFuture<List<Object>> peek(RedisLink link, int slot) {
    List<byte[]> args = LuaScript.encode(List.of(node));
    return completedFuture(link)
        .thenComposeAsync(on -> LuaScript.PEEK.run(on, false, layout.rollKeys(slot), args), link);
  }

  /** Once Redis has been away for a whole timeout, a caller gains nothing by waiting another. */
  StoreFault asOutageIfLong(StoreFault fault, long since) {
    boolean isLong = now() - since > settings.timeout().toNanos();
    return isLong && fault.kind() == Kind.REFUSED ? fault.as(Kind.OUTAGE) : fault;
  }
}
