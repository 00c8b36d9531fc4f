package dev.distlock.internal.store;

/**
 * The identity of one acquisition. It is never used again once its release is sent, so a late
 * message cannot touch a successor's lock.
 *
 * @param id unique within this node; the store adds the node's own identity
 */
public record Owner(long id, String key, LeaseSpec spec) {}
