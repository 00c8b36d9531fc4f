package dev.distlock.internal.declaration;

import dev.distlock.LockKeyException;
import dev.distlock.internal.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives a call's keys: one, or one for each element of a collection or array. */
final class KeyExpression {

  private final String text;
  private final Term term;

  KeyExpression(String text, Term term) {
    this.text = text;
    this.term = term;
  }

  static KeyExpression constant(String key) {
    return new KeyExpression(key, (target, args) -> key);
  }

  List<String> keys(Object target, Object[] args) {
    try {
      Object value = term.value(target, args);
      if (value instanceof String key) {
        return List.of(key);
      }
      List<String> keys = new ArrayList<>();
      collect(value, "its value", keys);
      return keys;
    } catch (UnusablePart unusable) {
      throw new LockKeyException(text, String.valueOf(unusable.getMessage()), null);
    } catch (RuntimeException failure) {
      throw new LockKeyException(
          text, "evaluating it failed with " + Text.quote(failure.toString()), failure);
    }
  }

  private static void collect(@Nullable Object value, String source, List<String> keys) {
    if (value instanceof byte[] || value instanceof char[]) {
      throw new UnusablePart(
          source
              + " is a "
              + value.getClass().getSimpleName()
              + ", which would be a key for each element. Turn it into a String");
    }
    Collection<?> elements = value == null ? null : KeyText.elements(value);
    if (elements == null) {
      keys.add(KeyText.of(value, source));
    } else {
      elements.forEach(element -> collect(element, "one of its elements", keys));
    }
  }
}
