package dev.distlock.internal.redis.recovery;

/**
 * When and where Redis gave an answer that this node accepts.
 *
 * @param counter the slot's fence counter just after it
 * @param trustedUntil the latest instant until which the node may rely on a hold because of it
 */
public record Confirmation(String epoch, long counter, long sentAt, long trustedUntil) {}
