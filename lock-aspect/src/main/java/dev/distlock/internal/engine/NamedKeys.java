package dev.distlock.internal.engine;

import dev.distlock.LockKeyCustomizer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The names that a caller has given, and the keys that stand for them. Both are sorted, and have no
 * repeats.
 *
 * @param keyOf returns the key for one of the names
 */
public record NamedKeys(List<String> names, List<String> keys, UnaryOperator<String> keyOf) {

  public static NamedKeys of(Collection<String> given, @Nullable LockKeyCustomizer customizer) {
    List<String> names = KeyLimits.checked(given);
    if (customizer == null) {
      return new NamedKeys(names, names, UnaryOperator.identity());
    }
    Map<String, String> keys = new HashMap<>();
    names.forEach(name -> keys.put(name, customizer.customize(name)));
    return new NamedKeys(
        names, KeyLimits.checked(keys.values()), name -> keys.getOrDefault(name, name));
  }

  /** Returns a key of the library's own, which handles do not show. */
  public static NamedKeys unnamed(String key) {
    return new NamedKeys(List.of(), List.of(key), UnaryOperator.identity());
  }
}
