package dev.distlock.internal.call;

import dev.distlock.internal.store.LeaseSpec;
import java.util.List;

/**
 * What one call asks for, with the defaults filled in.
 *
 * @param keys sorted, without repeats
 * @param readGuards none if reads need not be fresh
 */
record LockRequest(
    List<String> keys,
    LeaseSpec spec,
    long waitNanos,
    boolean untilTransactionEnds,
    List<ReadGuard> readGuards) {}
