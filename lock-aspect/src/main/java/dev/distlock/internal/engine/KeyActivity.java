package dev.distlock.internal.engine;

/**
 * What this node is doing with one key.
 *
 * @param heldMillis how long the longest of its holders has had it
 * @param heldBy that holder, in words; empty if there is none
 */
public record KeyActivity(
    String key, boolean shared, int holders, int waiters, long heldMillis, String heldBy) {}
