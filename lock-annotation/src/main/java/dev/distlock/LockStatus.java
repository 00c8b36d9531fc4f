package dev.distlock;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A taken key, as {@link DistributedLocks#inspect} found it. It may have been freed since.
 *
 * @param key the final key, without the prefix
 * @param holders the first 100; none during what remains of a minimum hold
 * @param expiresIn how long the key lasts unless it is renewed or freed; {@code
 *     ChronoUnit.FOREVER}'s duration if other code has set it with no expiry
 * @param lineLength the places that nodes have in the key's line
 * @param waitersOnThisNode the calls in this process that wait for the key
 */
public record LockStatus(
    String key,
    boolean shared,
    List<Holder> holders,
    Duration expiresIn,
    int lineLength,
    int waitersOnThisNode) {

  /**
   * One holder of a key. Its host and process id are null if other code has set the key.
   *
   * @param owner the value that identifies it in Redis
   */
  public record Holder(String owner, @Nullable String host, @Nullable Long pid) {}
}
