package dev.distlock.testkit;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The traps of one proxy. A pattern must lie within one read, as it does in a small request. */
final class Traps {
  private final List<Trap> traps = new CopyOnWriteArrayList<>();

  Trap set(byte[] pattern, Trap.Effect effect) {
    Trap trap = new Trap(pattern, effect);
    traps.add(trap);
    return trap;
  }

  @Nullable Trap springOn(byte[] request) {
    if (traps.isEmpty()) {
      return null;
    }
    synchronized (this) {
      return traps.stream().filter(trap -> trap.springOn(request)).findFirst().orElse(null);
    }
  }

  synchronized void clear() {
    traps.forEach(Trap::deliver);
    traps.clear();
  }
}
