package dev.distlock.internal.store;

import java.util.function.BooleanSupplier;

/**
 * One attempt of an owner to acquire its key.
 *
 * @param number counts the owner's asks; a {@link GrantNotice} echoes it
 * @param wanted once this is false, the store need not send the ask
 */
public record Ask(int number, Kind kind, BooleanSupplier wanted) {
  /** What the ask does about the key's line. */
  public enum Kind {
    /** Takes no place in it. */
    TRY,
    /** Takes or keeps a place if the key is busy. */
    WAIT,
    /** Joins the present shared holders past it, on a place that another claim has won. */
    FOLLOW
  }
}
