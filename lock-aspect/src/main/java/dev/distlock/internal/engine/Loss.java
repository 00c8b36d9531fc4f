package dev.distlock.internal.engine;

/** Why a lock ended before its holder let go. */
public enum Loss {
  TAKEN_AWAY("its key was deleted or taken by someone else"),
  EXPIRED(
      "its lease or session ran out, because Redis was out of reach or this process was paused"),
  HELD_TOO_LONG("it was held for longer than its maxHoldTime"),
  SHUTDOWN("the application shut down, and the lifecycle timeout was over");

  private final String reason;

  Loss(String reason) {
    this.reason = reason;
  }

  public String reason() {
    return reason;
  }
}
