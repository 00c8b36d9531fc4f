package dev.distlock.internal.expression;

import java.util.Arrays;
import java.util.Collection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.spel.support.StandardTypeConverter;
import org.springframework.util.ObjectUtils;

/** Gives a value the text that SpEL's {@code +} would, or refuses it as a part of a key. */
final class KeyText {

  private static final TypeConverter CONVERTER = new StandardTypeConverter();
  private static final TypeDescriptor STRING = TypeDescriptor.valueOf(String.class);

  private KeyText() {}

  /** Returns the text of a value; {@code source} is the piece of the expression that gave it. */
  static String of(@Nullable Object value, String source) {
    if (value != null && UnstableText.isPlain(value)) {
      return value.toString();
    }
    check(value, source);
    TypeDescriptor type = TypeDescriptor.forObject(value);
    return String.valueOf(
        CONVERTER.canConvert(type, STRING) ? CONVERTER.convertValue(value, type, STRING) : value);
  }

  static void check(@Nullable Object value, String source) {
    if (value == null) {
      throw new UnusableKeyPart(source + " is null. Pass a value, or give a default with ?:");
    }
    if (value instanceof Optional) {
      throw new UnusableKeyPart(source + " is an Optional. Use its value, with get() or orElse()");
    }
    // A digest or a word is one value, so joining it into a key leaves nothing unprotected.
    if (value instanceof byte[] || value instanceof char[]) {
      return;
    }
    if (value instanceof Collection || value.getClass().isArray()) {
      throw new UnusableKeyPart(
          source
              + " is a collection or array, which joined into text would protect none of its elements."
              + " Take a key for each, as in #ids.!['item:' + #this]");
    }
    String flaw = UnstableText.flawIn(value);
    if (flaw != null) {
      throw new UnusableKeyPart(source + " has " + flaw);
    }
  }

  /** Returns the elements of a collection or array, or null for any other value. */
  static @Nullable Collection<?> elements(Object value) {
    if (value.getClass().isArray()) {
      return Arrays.asList(ObjectUtils.toObjectArray(value));
    }
    return value instanceof Collection<?> collection ? collection : null;
  }
}
