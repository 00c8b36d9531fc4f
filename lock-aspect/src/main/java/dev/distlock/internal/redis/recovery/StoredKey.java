package dev.distlock.internal.redis.recovery;

/** A lock's two keys in Redis, encoded once for all the operations of a hold. */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record StoredKey(int slot, byte[] lock, byte[] ledger) {}
