package dev.distlock.internal.redis;

import dev.distlock.internal.redis.ScriptOperation.Verb;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The operations of one call of {@code locks.lua}. A script can reach the keys of one slot only.
 */
final class Batch {
  /** Redis serves nobody else while a script runs. */
  static final int MAX_SIZE = 128;

  private final int slot;
  private final List<ScriptOperation> operations = new ArrayList<>();

  private Batch(int slot) {
    this.slot = slot;
  }

  static Batch empty(int slot) {
    return new Batch(slot);
  }

  /** Groups the operations, and keeps the order of those in one slot. */
  static List<Batch> split(List<ScriptOperation> operations) {
    List<Batch> batches = new ArrayList<>();
    Map<Integer, Batch> lastOfSlot = new HashMap<>();
    for (ScriptOperation next : operations) {
      Batch batch = lastOfSlot.get(next.slot());
      if (batch == null || !batch.hasRoomFor(next)) {
        batch = new Batch(next.slot());
        lastOfSlot.put(next.slot(), batch);
        batches.add(batch);
      }
      batch.operations.add(next);
    }
    return batches;
  }

  private boolean hasRoomFor(ScriptOperation next) {
    return size() < MAX_SIZE && !next.goesAlone() && !operations.get(0).goesAlone();
  }

  int slot() {
    return slot;
  }

  int size() {
    return operations.size();
  }

  List<ScriptOperation> operations() {
    return Collections.unmodifiableList(operations);
  }

  List<Verb> verbs() {
    List<Verb> verbs = new ArrayList<>(size());
    operations.forEach(operation -> verbs.add(operation.verb()));
    return verbs;
  }
}
