package dev.distlock.internal.expression;

import dev.distlock.LockKeyException;
import dev.distlock.internal.expression.UnstableText.Flaws;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.ObjectUtils;

/**
 * Gives a value the text that SpEL's {@code +} would, or refuses it as a part of a key. A {@code
 * source} is the piece of the expression that gave the value.
 *
 * @param expression the whole key as written, which a refusal names
 */
record KeyText(String expression) {

  private static final ConversionService CONVERTER = DefaultConversionService.getSharedInstance();

  /** Returns the value's key, or one for each element of a collection or array. */
  List<String> keysOf(@Nullable Object value) {
    List<String> keys = new ArrayList<>();
    collect(value, "its value", keys);
    return keys;
  }

  private void collect(@Nullable Object value, String source, List<String> keys) {
    if (value != null && UnstableText.isPlain(value)) {
      keys.add(value.toString());
    } else if (value instanceof byte[] || value instanceof char[]) {
      throw refusal(
          source,
          "is a %s, which would be a key for each element. Turn it into a String"
              .formatted(value.getClass().getSimpleName()));
    } else if (value instanceof Collection<?> elements) {
      elements.forEach(element -> collect(element, "one of its elements", keys));
    } else if (ObjectUtils.isArray(value)) {
      collect(Arrays.asList(ObjectUtils.toObjectArray(value)), source, keys);
    } else {
      checkPart(value, source);
      keys.add(textOf(Objects.requireNonNull(value)));
    }
  }

  private static String textOf(Object value) {
    boolean converts = CONVERTER.canConvert(value.getClass(), String.class);
    return String.valueOf(converts ? CONVERTER.convert(value, String.class) : value);
  }

  /** Throws {@link LockKeyException} unless the value may be joined into a key. */
  void checkPart(@Nullable Object value, String source) {
    if (value == null) {
      throw nullPart(source);
    }
    if (value instanceof Optional) {
      throw refusal(source, "is an Optional. Use its value, with get() or orElse()");
    }
    // A digest or a word is one value, so joining it into a key leaves nothing unprotected.
    if (value instanceof byte[] || value instanceof char[]) {
      return;
    }
    if (value instanceof Collection || value.getClass().isArray()) {
      throw refusal(
          source,
          "is a collection or array, which joined into text would protect none of its elements."
              + " Take a key for each, as in #ids.!['item:' + #this]");
    }
    Flaw flaw = UnstableText.flawIn(value, Flaws.POSSIBLE);
    if (flaw != null) {
      throw flawedPart(source, flaw);
    }
  }

  LockKeyException nullPart(String source) {
    return refusal(source, "is null. Pass a value, or give a default with ?:");
  }

  LockKeyException flawedPart(String source, Flaw flaw) {
    return refusal(source, "has " + flaw);
  }

  private LockKeyException refusal(String source, String flaw) {
    return new LockKeyException(expression, source + " " + flaw, null);
  }
}
