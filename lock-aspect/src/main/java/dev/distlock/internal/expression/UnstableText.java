package dev.distlock.internal.expression;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/**
 * Recognises values that can be equal and yet print differently. As part of a key, they would have
 * two callers take different locks for the same thing, and neither would know.
 */
final class UnstableText {

  /** Which flaws to look for. */
  enum Flaws {
    /** Those by which two JVMs print the same value differently, however they are set up. */
    CERTAIN,

    /** Also those that depend on where the value came from, or on the node's settings. */
    POSSIBLE
  }

  static final String USE_A_PROPERTY = "Use one of its properties, such as an id";

  /** What {@code Object.toString} prints for a class, a lambda or an array; no e-mail address. */
  private static final Pattern IDENTITY =
      Pattern.compile("(?:\\.[A-Z][\\w$/]{0,200}+;?|\\[[BCDFIJSZ])@[0-9a-f]{1,8}(?![\\w.-])");

  private record Shape(boolean isEntity, boolean printsIdentity) {}

  private static final ClassValue<Shape> SHAPES =
      new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
          return new Shape(
              MergedAnnotations.from(type, SearchStrategy.SUPERCLASS)
                  .isPresent("jakarta.persistence.Entity"),
              ClassUtils.getMethod(type, "toString").getDeclaringClass() == Object.class);
        }
      };

  private UnstableText() {}

  /** Returns whether the value is of a usual key type, whose own text needs no check. */
  static boolean isPlain(Object value) {
    return value instanceof String
        || value instanceof Long
        || value instanceof Integer
        || value instanceof UUID;
  }

  static boolean isPlainType(Class<?> type) {
    return type == String.class
        || type == Long.class
        || type == Integer.class
        || type == UUID.class;
  }

  /** Returns whether the text seems to include what {@code Object.toString} prints. */
  static boolean showsIdentity(String text) {
    return text.contains("@") && IDENTITY.matcher(text).find();
  }

  /** Returns what is unstable in the text of every value of a declared type, or null. */
  static @Nullable Flaw flawInEvery(Class<?> type) {
    return SHAPES.get(type).printsIdentity() && UnstableHash.flawInEvery(type) != null
        ? identityOf(type)
        : null;
  }

  /** Returns what is unstable in the value's {@code toString} and how to avoid it, or null. */
  static @Nullable Flaw flawIn(Object value, Flaws sought) {
    return flawIn(value, sought, 0);
  }

  /** Returns what is unstable in the order of a set or map, or null. */
  static @Nullable Flaw flawInOrderOf(Object value, Flaws sought) {
    boolean unordered =
        (value instanceof Set && !(value instanceof SortedSet || value instanceof EnumSet))
            || (value instanceof Map && !(value instanceof SortedMap || value instanceof EnumMap));
    return unordered && (sought == Flaws.POSSIBLE || hasOrderOfItsJvm(value))
        ? Flaw.of(
            value.getClass(),
            "whose order can differ between calls",
            "Use a sorted one, or take a key for each element, as in #ids.!['item:' + #this]")
        : null;
  }

  /** Each JVM shuffles {@code Set.of} and {@code Map.of} anew. A hash table follows hash codes. */
  private static boolean hasOrderOfItsJvm(Object unordered) {
    Set<?> keys = unordered instanceof Map<?, ?> map ? map.keySet() : (Set<?>) unordered;
    Class<?> type = unordered.getClass();
    if (keys.size() < 2) {
      return false;
    }
    return (type == HashSet.class || type == HashMap.class)
        ? keys.stream().anyMatch(key -> key != null && UnstableHash.flawIn(key) != null)
        : type.getName().startsWith("java.util.ImmutableCollections$");
  }

  /** {@code depth} counts the values that this one is inside. */
  private static @Nullable Flaw flawIn(Object value, Flaws sought, int depth) {
    if (isPlain(value) || value instanceof Enum || depth > Contents.DEEPEST) {
      return null;
    }
    Collection<?> contents = Contents.of(value);
    Flaw own = ownFlaw(value, contents, sought, depth);
    if (own != null) {
      return own;
    }
    for (Object nested : contents) {
      Flaw flaw = nested == null ? nullIn(value, sought) : flawIn(nested, sought, depth + 1);
      // A record with its own toString may leave the component out.
      if (flaw != null && value.toString().contains(String.valueOf(nested))) {
        return flaw;
      }
    }
    return null;
  }

  private static @Nullable Flaw nullIn(Object value, Flaws sought) {
    return sought == Flaws.POSSIBLE
        ? Flaw.of(
            value.getClass(),
            "with a null in it",
            "Pass a value, or join the parts that are never null")
        : null;
  }

  /** Looks at the value itself, and not at its contents. */
  private static @Nullable Flaw ownFlaw(
      Object value, Collection<?> contents, Flaws sought, int depth) {
    Class<?> type = value.getClass();
    Flaw possible = sought == Flaws.POSSIBLE ? flawOfOrigin(value, contents, depth) : null;
    if (possible != null) {
      return possible;
    }
    if (SHAPES.get(type).printsIdentity()) {
      // Object's toString shows the hash code, which a class may compute from its values.
      return sought == Flaws.POSSIBLE || UnstableHash.flawIn(value) != null
          ? identityOf(type)
          : null;
    }
    Flaw order = flawInOrderOf(value, sought);
    if (order != null) {
      return order;
    }
    // The fields of an ordinary class may be lazy or huge, so only its text is looked at.
    return contents.isEmpty() && !(value instanceof CharSequence) && showsIdentity(value.toString())
        ? Flaw.of(
            type, "whose text includes Object's toString and differs on every node", USE_A_PROPERTY)
        : null;
  }

  /** Finds the values whose text depends on where they came from, or on the node's time zone. */
  private static @Nullable Flaw flawOfOrigin(Object value, Collection<?> contents, int depth) {
    Class<?> type = value.getClass();
    if (SHAPES.get(type).isEntity()) {
      return Flaw.of(type, "a JPA entity, whose text can change with its state", "Use its id");
    }
    if (type == Date.class || value instanceof Timestamp || value instanceof Calendar) {
      return Flaw.of(type, "whose text depends on the node's time zone", "Use its toInstant()");
    }
    if (value instanceof ZonedDateTime || value instanceof OffsetDateTime) {
      return Flaw.of(
          type, "which prints one moment differently in each zone", "Use its toInstant()");
    }
    if (value instanceof OffsetTime) {
      return Flaw.of(
          type,
          "which prints one time differently at each offset",
          "Use its withOffsetSameInstant(T(java.time.ZoneOffset).UTC).toLocalTime()");
    }
    if (value instanceof BigDecimal) {
      return Flaw.of(
          type,
          "for which 10.0 and 10.00 would be two locks",
          "Use its stripTrailingZeros().toPlainString()");
    }
    // Kotlin unwraps a value class that is a plain parameter, but not one that is nullable or in a
    // list. The same id would give two keys.
    if (depth == 0
        && KotlinDetector.isInlineClass(type)
        && contents.stream().anyMatch(bare -> !value.toString().equals(String.valueOf(bare)))) {
      return Flaw.of(
          type,
          "a value class, which prints differently as a plain parameter",
          "Use its property " + propertyOf(type));
    }
    return null;
  }

  private static Flaw identityOf(Class<?> type) {
    return Flaw.of(type, "whose toString is Object's and differs on every node", USE_A_PROPERTY);
  }

  private static String propertyOf(Class<?> valueClass) {
    return Stream.of(valueClass.getDeclaredFields())
        .filter(field -> !Modifier.isStatic(field.getModifiers()))
        .map(Field::getName)
        .collect(Collectors.joining());
  }
}
