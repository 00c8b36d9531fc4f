package dev.distlock.internal.declaration;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.spel.support.StandardTypeConverter;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Gives a value the text that SpEL's {@code +} would, unless equal values could have different
 * texts. Two nodes would then take different locks for the same thing, and neither would know.
 */
final class KeyText {

  private static final TypeConverter CONVERTER = new StandardTypeConverter();
  private static final TypeDescriptor STRING = TypeDescriptor.valueOf(String.class);

  /** What {@code Object.toString} prints for a class or an array, and not an e-mail address. */
  private static final Pattern IDENTITY =
      Pattern.compile(
          "(?:\\.[A-Z][\\w$/]{0,200}+(?:\\.0x\\p{XDigit}++)?;?|\\[[BCDFIJSZ])@[0-9a-f]{1,8}(?![\\w.-])");

  private static final ClassValue<Boolean> PRINTS_IDENTITY =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return ClassUtils.getMethod(type, "toString").getDeclaringClass() == Object.class;
        }
      };

  private KeyText() {}

  /** Returns the text of a value; {@code source} is the piece of the expression that gave it. */
  static String of(@Nullable Object value, String source) {
    if (value != null && isPlain(value)) {
      return value.toString();
    }
    check(value, source);
    TypeDescriptor type = TypeDescriptor.forObject(value);
    return String.valueOf(
        CONVERTER.canConvert(type, STRING) ? CONVERTER.convertValue(value, type, STRING) : value);
  }

  static void check(@Nullable Object value, String source) {
    if (value == null) {
      throw new UnusablePart(source + " is null. Pass a value, or give a default with ?:");
    }
    if (isPlain(value)) {
      return;
    }
    if (value instanceof Optional) {
      throw new UnusablePart(source + " is an Optional. Use its value, with get() or orElse()");
    }
    // SpEL prints an array as its elements, whereas a nested one prints as its identity.
    String flaw = value.getClass().isArray() ? null : ownFlaw(value);
    Collection<?> elements = elements(value);
    if (flaw == null && elements != null) {
      elements.forEach(element -> check(element, "an element of " + source));
    } else if (flaw != null || (flaw = nestedFlaw(value)) != null) {
      throw new UnusablePart(source + " has " + flaw);
    }
  }

  /** Returns the elements of a collection or array, or null for any other value. */
  static @Nullable Collection<?> elements(Object value) {
    if (value.getClass().isArray()) {
      return Arrays.asList(ObjectUtils.toObjectArray(value));
    }
    return value instanceof Collection<?> collection ? collection : null;
  }

  private static boolean isPlain(Object value) {
    return value instanceof String
        || value instanceof Long
        || value instanceof Integer
        || value instanceof UUID;
  }

  private static @Nullable String ownFlaw(Object value) {
    Class<?> type = value.getClass();
    if (PRINTS_IDENTITY.get(type)) {
      return "a "
          + type.getTypeName()
          + ", whose toString is Object's and differs on every node."
          + " Use one of its properties, such as an id";
    }
    if ((value instanceof Set && !(value instanceof SortedSet || value instanceof EnumSet))
        || (value instanceof Map && !(value instanceof SortedMap || value instanceof EnumMap))) {
      return "a "
          + type.getName()
          + ", whose order can differ between calls. Use a sorted one,"
          + " or take a key for each element, as in #ids.!['item:' + #this]";
    }
    if (type == Date.class || value instanceof java.sql.Timestamp || value instanceof Calendar) {
      return "a "
          + type.getName()
          + ", whose text depends on the node's time zone."
          + " Use its toInstant()";
    }
    return null;
  }

  /** Looks for a flawed value that the {@code toString} of this one prints. */
  private static @Nullable String nestedFlaw(Object value) {
    if (value instanceof CharSequence || value instanceof Number || value instanceof Enum) {
      return null;
    }
    Collection<?> contents = contents(value);
    if (contents == null) {
      String text = String.valueOf(value);
      return text.contains("@") && IDENTITY.matcher(text).find()
          ? "a "
              + value.getClass().getName()
              + ", whose text includes Object's toString of a field"
              + " and differs on every node. Use one of its properties, such as an id"
          : null;
    }
    for (Object nested : contents) {
      if (nested != null && !isPlain(nested)) {
        String flaw = ownFlaw(nested);
        flaw = flaw != null ? flaw : nestedFlaw(nested);
        // A record with a toString of its own may leave the component out.
        if (flaw != null && value.toString().contains(nested.toString())) {
          return flaw;
        }
      }
    }
    return null;
  }

  private static @Nullable Collection<?> contents(Object value) {
    if (value instanceof Record) {
      return Arrays.stream(value.getClass().getRecordComponents())
          .map(RecordComponent::getAccessor)
          .filter(Method::trySetAccessible)
          .map(accessor -> ReflectionUtils.invokeMethod(accessor, value))
          .toList();
    }
    if (value instanceof Map<?, ?> map) {
      return Stream.concat(map.keySet().stream(), map.values().stream()).toList();
    }
    return value instanceof Optional<?> optional ? optional.stream().toList() : elements(value);
  }
}
