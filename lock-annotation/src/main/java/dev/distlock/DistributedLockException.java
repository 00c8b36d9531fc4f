package dev.distlock;

import dev.distlock.internal.Text;
import org.jspecify.annotations.Nullable;

/**
 * A lock could not be taken or kept. This class itself is thrown for a lock that cannot work as
 * written: for example, in a MySQL transaction whose reads would be {@linkplain
 * DistributedLock#freshReads stale}, or when a shared holder asks for its own key exclusively.
 */
public class DistributedLockException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String key;

  /** Creates an exception whose message is the quoted key followed by {@code problem}. */
  public DistributedLockException(String key, String problem, @Nullable Throwable cause) {
    super("Lock " + Text.quote(key) + " " + problem, cause);
    this.key = key;
  }

  /** Returns the key without its prefix, or the key's expression where that gave no key. */
  public String key() {
    return key;
  }
}
