package dev.distlock.internal.call;

import java.util.Locale;

/** The two parts of a call that are observed. Their names appear in metrics and traces. */
enum Phase {
  WAIT,
  HOLD;

  private final String label = name().toLowerCase(Locale.ROOT);

  String label() {
    return label;
  }

  /** How a phase has ended. Each name is a value of the {@code outcome} tag. */
  enum Outcome {
    ACQUIRED,
    BUSY,
    UNAVAILABLE,
    INTERRUPTED,
    CANCELLED,
    /** The call could not work as written, such as a shared holder that asks to be exclusive. */
    REFUSED,

    // Those of the hold.
    COMPLETED,
    FAILED,
    LOST;

    private final String label = name().toLowerCase(Locale.ROOT);

    String label() {
      return label;
    }
  }
}
