package dev.distlock.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.distlock.LockKeyException;
import java.util.Collection;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The limits on keys. */
public final class KeyLimits {

  private static final int MAX_BYTES = 4096;
  private static final int MAX_KEYS = 10_000;

  private KeyLimits() {}

  /**
   * Returns the keys without repeats, in the order in which every node takes them.
   *
   * @throws LockKeyException if there are none, too many, or one is blank or too long
   */
  public static List<String> checked(Collection<String> keys) {
    if (keys.size() == 1) {
      return List.of(checked(keys.iterator().next()));
    }
    if (keys.isEmpty()) {
      throw new LockKeyException(
          "", "the collection of keys is empty. To run without a lock, use 'condition'", null);
    }
    SortedSet<String> sorted = new TreeSet<>();
    for (String key : keys) {
      if (sorted.add(checked(key)) && sorted.size() > MAX_KEYS) {
        throw new LockKeyException(
            key,
            "one call takes at most %d keys, not %d. Split the work, or lock a coarser key"
                .formatted(MAX_KEYS, keys.size()),
            null);
      }
    }
    return List.copyOf(sorted);
  }

  private static String checked(@Nullable String key) {
    if (key == null || key.isBlank()) {
      throw new LockKeyException(
          String.valueOf(key), "it is null or blank. Name the thing to lock", null);
    }
    // No char takes more than three bytes, so most keys need no encoding here.
    if (key.length() > MAX_BYTES / 3 && key.getBytes(UTF_8).length > MAX_BYTES) {
      throw new LockKeyException(
          key, "it is longer than 4 KiB in UTF-8. Use an id or a hash of the value", null);
    }
    if (hasLoneSurrogate(key)) {
      throw new LockKeyException(
          key, "it has half a surrogate pair, which UTF-8 cannot hold. Cut at code points", null);
    }
    return key;
  }

  /** Encoding turns each into a question mark, so different keys would become one lock. */
  private static boolean hasLoneSurrogate(String key) {
    int index = 0;
    while (index < key.length()) {
      int codePoint = key.codePointAt(index);
      if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
        return true;
      }
      index += Character.charCount(codePoint);
    }
    return false;
  }
}
