package dev.distlock.internal.redis.recovery;

/**
 * The circumstances of an answer that counts.
 *
 * @param counter the slot's fence counter just after it
 * @param trustedUntil the furthest that it may extend a belief
 */
public record Confirmation(String epoch, long counter, long sentAt, long trustedUntil) {}
