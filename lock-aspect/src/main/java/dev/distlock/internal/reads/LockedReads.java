package dev.distlock.internal.reads;

import java.sql.Connection;
import java.util.List;
import java.util.Map;

/**
 * What is known, as a key is taken, of the reads that will follow.
 *
 * @param snapshots for the connection of each open transaction that may write
 * @param watches a cache adds to these when it cannot be refreshed
 */
public record LockedReads(
    String key,
    MethodTransaction method,
    Map<Connection, Snapshot> snapshots,
    List<StaleReadCheck.Watch> watches) {}
