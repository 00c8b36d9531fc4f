package dev.distlock.internal.store;

/**
 * News that the store gave a key to an owner that was waiting in line. It may be late, repeated or
 * lost.
 *
 * @param ask the number of the owner's last ask that the store had seen
 * @param validMillis how long the key is sure to be the owner's, counted from when that ask was
 *     sent; 0 if the owner must ask again to be sure
 */
public record GrantNotice(String key, long ownerId, int ask, long fence, long validMillis) {}
