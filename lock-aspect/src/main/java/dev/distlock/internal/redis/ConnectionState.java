package dev.distlock.internal.redis;

import dev.distlock.internal.store.StoreFault;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where a shard is with its connection. It goes from down to connected to ready, and down again.
 */
sealed interface ConnectionState {
  /**
   * There is no connection.
   *
   * @param since when the shard was last ready, or was made
   */
  record Down(StoreFault cause, long since) implements ConnectionState {}

  /** No heartbeat has shown yet which epoch the server is in, so no operation may go to it. */
  record Connected(PrimaryConnection connection, Down before) implements ConnectionState {}

  /**
   * A heartbeat on this connection has been answered.
   *
   * @param refusal why Redis has refused a later one, if it has
   */
  record Ready(PrimaryConnection connection, @Nullable StoreFault refusal)
      implements ConnectionState {}

  default Optional<PrimaryConnection> anyConnection() {
    if (this instanceof Ready ready) {
      return Optional.of(ready.connection());
    }
    return this instanceof Connected connected
        ? Optional.of(connected.connection())
        : Optional.empty();
  }

  default boolean uses(PrimaryConnection connection) {
    return anyConnection().equals(Optional.of(connection));
  }

  /** Returns since when, and why, no operation can be sent; empty while they can. */
  default Optional<Down> outage() {
    if (this instanceof Down down) {
      return Optional.of(down);
    }
    return this instanceof Connected connected ? Optional.of(connected.before()) : Optional.empty();
  }

  /** Returns the same state, with the reason that callers are now given. */
  default ConnectionState failed(StoreFault cause) {
    if (this instanceof Ready ready) {
      return new Ready(ready.connection(), cause);
    }
    Down down = new Down(cause, outage().orElseThrow().since());
    return this instanceof Connected connected ? new Connected(connected.connection(), down) : down;
  }

  /** A connection that never became ready does not interrupt the outage before it. */
  default Down ended(StoreFault cause, long now) {
    return new Down(cause, outage().map(Down::since).orElse(now));
  }
}
