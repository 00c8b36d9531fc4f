package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.recovery.LeaseRecord;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import dev.distlock.internal.store.StoreListener;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Supplier;

/**
 * What all the shards of one store share.
 *
 * @param node this node's name, {@code pid@host:random}
 * @param leases by owner id, every hold that this node may believe in, so that it can be put back
 */
record StoreParts(
    String node,
    RedisSettings settings,
    RedisDriver driver,
    KeyLayout layout,
    Clock clock,
    ConcurrentMap<Long, LeaseRecord> leases,
    Supplier<StoreListener> listener) {

  long now() {
    return clock.now();
  }

  /** Runs {@code peek.lua}, by its source, as the link may lead to a server that is new to us. */
  CompletableFuture<List<Object>> peek(RedisLink link, int slot) {
    List<byte[]> args = LuaScript.encode(List.of(node));
    return link.submit(() -> LuaScript.PEEK.run(link, false, layout.rollKeys(slot), args));
  }

  /** Once Redis has been away for a whole timeout, a caller gains nothing by waiting another. */
  StoreFault asOutageIfLong(StoreFault fault, long since) {
    boolean isLong = now() - since > settings.timeout().toNanos();
    return isLong && fault.kind() == Kind.REFUSED ? fault.as(Kind.OUTAGE) : fault;
  }
}
