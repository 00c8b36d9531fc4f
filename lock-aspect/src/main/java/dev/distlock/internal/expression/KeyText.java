package dev.distlock.internal.expression;

import dev.distlock.LockKeyException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.ObjectUtils;

/**
 * Gives a value the text that SpEL's {@code +} would, or refuses it as a part of a key. A {@code
 * source} is the piece of the expression that gave the value.
 */
record KeyText(String expression) {

  private static final ConversionService CONVERTER = DefaultConversionService.getSharedInstance();

  /** Adds the value's key, or one for each element of a collection or array. */
  void collect(@Nullable Object value, String source, List<String> keys) {
    if (value != null && UnstableText.isPlain(value)) {
      keys.add(value.toString());
    } else if (value instanceof byte[] || value instanceof char[]) {
      String type = value.getClass().getSimpleName();
      throw refusal(
          source, "is a " + type + ", which would be a key for each element. Use a String");
    } else if (value instanceof Collection<?> elements) {
      elements.forEach(element -> collect(element, "one of its elements", keys));
    } else if (ObjectUtils.isArray(value)) {
      collect(Arrays.asList(ObjectUtils.toObjectArray(value)), source, keys);
    } else {
      boolean converts = CONVERTER.canConvert(checked(value, source).getClass(), String.class);
      keys.add(String.valueOf(converts ? CONVERTER.convert(value, String.class) : value));
    }
  }

  /** Returns the value if it may be joined into a key. */
  Object checked(@Nullable Object value, String source) {
    if (value == null) {
      throw refusal(source, "is null. Pass a value, or give a default with ?:");
    }
    if (value instanceof Optional) {
      throw refusal(source, "is an Optional. Use its value, with get() or orElse()");
    }
    // A digest or a word is one value, so joining it into a key leaves nothing unprotected.
    if (value instanceof byte[] || value instanceof char[]) {
      return value;
    }
    if (value instanceof Collection || value.getClass().isArray()) {
      throw refusal(
          source,
          "is a collection or array, which joined into text would protect none of its elements."
              + " Take a key for each, as in #ids.!['item:' + #this]");
    }
    String flaw = UnstableText.flawIn(value, 0);
    if (flaw != null) {
      throw refusal(source, "has " + flaw);
    }
    return value;
  }

  private LockKeyException refusal(String source, String flaw) {
    return new LockKeyException(expression, source + " " + flaw, null);
  }
}
