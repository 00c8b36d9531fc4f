package dev.distlock.internal.expression;

import dev.distlock.LockKeyException;
import dev.distlock.internal.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Gives a call's keys: one, or one for each element of a collection or array. */
public final class KeyExpression {

  private final String text;
  private final List<ExpressionForm> forms;
  private final BiFunction<Object, Object[], @Nullable Object> expression;

  KeyExpression(
      String text,
      List<ExpressionForm> forms,
      BiFunction<Object, Object[], @Nullable Object> expression) {
    this.text = text;
    this.forms = forms;
    this.expression = expression;
  }

  public static KeyExpression constant(String key, MethodVariables variables) {
    return new KeyExpression(
        key, List.of(new ExpressionForm("'" + key + "'", variables)), (target, args) -> key);
  }

  /** Returns each key that the expression lists, with the given text in place of each parameter. */
  public List<String> forms(List<String> arguments) {
    return forms.stream().map(form -> form.over(arguments)).toList();
  }

  public List<String> keys(Object target, Object[] args) {
    try {
      Object value = expression.apply(target, args);
      if (value instanceof String key) {
        return List.of(key);
      }
      List<String> keys = new ArrayList<>();
      collect(value, "its value", keys);
      return keys;
    } catch (UnusableKeyPart unusable) {
      throw new LockKeyException(text, String.valueOf(unusable.getMessage()), null);
    } catch (RuntimeException failure) {
      throw new LockKeyException(
          text,
          "evaluating it failed with "
              + Text.quote(NestedExceptionUtils.getMostSpecificCause(failure).toString()),
          failure);
    }
  }

  private static void collect(@Nullable Object value, String source, List<String> keys) {
    if (value instanceof byte[] || value instanceof char[]) {
      throw new UnusableKeyPart(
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
