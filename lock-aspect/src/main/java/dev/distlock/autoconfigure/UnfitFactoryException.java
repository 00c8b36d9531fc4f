package dev.distlock.autoconfigure;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The application has no connection factory that can hold the locks, or it is unclear which. */
final class UnfitFactoryException extends IllegalStateException {

  private static final long serialVersionUID = 1L;

  private final String description;
  private final String action;

  UnfitFactoryException(String description, String action) {
    this(description, action, null);
  }

  /** The store has refused the factory. Its exception says why, and what to do. */
  UnfitFactoryException(RedisConnectionFactory factory, IllegalStateException refusal) {
    this(
        "Distributed locks cannot work with this " + factory.getClass().getName() + ".",
        Objects.requireNonNullElse(refusal.getMessage(), refusal.toString()),
        refusal);
  }

  private UnfitFactoryException(String description, String action, @Nullable Throwable cause) {
    super(description + " " + action, cause);
    this.description = description;
    this.action = action;
  }

  String description() {
    return description;
  }

  String action() {
    return action;
  }
}
