package dev.distlock.internal.call;

import dev.distlock.internal.Text;
import dev.distlock.internal.engine.Refusal;
import java.util.Collection;
import java.util.stream.Collectors;

/** Tells a refused caller who has the key, and whether waiting longer can help. */
final class BusyMessage {

  private static final int MAX_KEYS_SHOWN = 10;

  private BusyMessage() {}

  /** Call it on the refused caller's thread, with the other keys that this caller had. */
  static String of(Refusal refusal, Collection<String> kept) {
    String held = heldBy(refusal);
    if (refusal.holder() instanceof Holder holder && holder.isOnThisThread()) {
      return held
          + ", the caller's own thread. A longer waitTime cannot help a caller that waits for itself:"
          + " it does not re-enter a handle or a suspended transaction's key, and a handle"
          + " re-enters nothing";
    }
    if (kept.isEmpty()) {
      return held + ". Try again later, or allow a longer waitTime";
    }
    return held
        + ". The caller or its transaction already keeps "
        + quote(kept)
        + ". If the holder is waiting for that, they are deadlocked and a longer waitTime cannot"
        + " help: take the keys in one order everywhere, or in one key expression";
  }

  static String heldBy(Refusal refusal) {
    return "it is held by " + refusal.holder();
  }

  static String quote(Collection<String> keys) {
    int more = keys.size() - MAX_KEYS_SHOWN;
    return keys.stream().limit(MAX_KEYS_SHOWN).map(Text::quote).collect(Collectors.joining(", "))
        + (more > 0 ? " and " + more + " more" : "");
  }
}
