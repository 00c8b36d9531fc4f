package dev.distlock.internal.expression;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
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
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
import org.springframework.util.ReflectionUtils;

/**
 * Recognises values that can be equal and yet print differently. As part of a key, they would have
 * two callers take different locks for the same thing, and neither would know.
 */
final class UnstableText {

  /** Ends the search in a cycle, which a record with its own {@code toString} can be part of. */
  private static final int DEEPEST = 6;

  private static final String USE_A_PROPERTY = ". Use one of its properties, such as an id";

  /** What {@code Object.toString} prints for a class, a lambda or an array; no e-mail address. */
  private static final Pattern IDENTITY =
      Pattern.compile("(?:\\.[A-Z][\\w$/]{0,200}+;?|\\[[BCDFIJSZ])@[0-9a-f]{1,8}(?![\\w.-])");

  private record Shape(boolean isEntity, boolean printsIdentity, List<Method> components) {}

  private static final ClassValue<Shape> SHAPES =
      new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
          return new Shape(
              MergedAnnotations.from(type, SearchStrategy.SUPERCLASS)
                  .isPresent("jakarta.persistence.Entity"),
              ClassUtils.getMethod(type, "toString").getDeclaringClass() == Object.class,
              components(type).filter(Method::trySetAccessible).toList());
        }
      };

  private UnstableText() {}

  /** Returns the accessors of a record or a Kotlin data class, and none for another class. */
  private static Stream<Method> components(Class<?> type) {
    if (type.isRecord()) {
      return Stream.of(type.getRecordComponents()).map(RecordComponent::getAccessor);
    }
    return KotlinDetector.isKotlinType(type)
        ? Stream.of(type.getDeclaredMethods())
            .filter(method -> method.getParameterCount() == 0)
            .filter(method -> method.getName().matches("component\\d+([-$].*)?|unbox-impl"))
        : Stream.empty();
  }

  /** Returns whether the value is of a usual key type, whose own text needs no check. */
  static boolean isPlain(Object value) {
    return value instanceof String
        || value instanceof Long
        || value instanceof Integer
        || value instanceof UUID;
  }

  private static boolean isUnordered(Object value) {
    return (value instanceof Set && !(value instanceof SortedSet || value instanceof EnumSet))
        || (value instanceof Map && !(value instanceof SortedMap || value instanceof EnumMap));
  }

  /** Returns what is unstable in the value's {@code toString} and how to avoid it, or null. */
  static @Nullable String flawIn(Object value) {
    return flawIn(value, 0);
  }

  /** {@code depth} counts the values that this one is inside. */
  private static @Nullable String flawIn(Object value, int depth) {
    if (isPlain(value) || value instanceof Enum || depth > DEEPEST) {
      return null;
    }
    Collection<?> contents = contents(value);
    String own = ownFlaw(value, contents, depth);
    if (own != null) {
      return describe(value, own);
    }
    for (Object nested : contents) {
      String flaw =
          nested == null
              ? describe(
                  value, "with a null in it. Pass a value, or join the parts that are never null")
              : flawIn(nested, depth + 1);
      // A record with its own toString may leave the component out.
      if (flaw != null && value.toString().contains(String.valueOf(nested))) {
        return flaw;
      }
    }
    return null;
  }

  /** Looks at the value itself, and not at its contents. */
  private static @Nullable String ownFlaw(Object value, Collection<?> contents, int depth) {
    Class<?> type = value.getClass();
    if (SHAPES.get(type).isEntity()) {
      return "a JPA entity, whose text can change with its state. Use its id";
    }
    if (SHAPES.get(type).printsIdentity()) {
      return "whose toString is Object's and differs on every node" + USE_A_PROPERTY;
    }
    if (isUnordered(value)) {
      return "whose order can differ between calls. Use a sorted one, or take a key for each"
          + " element, as in #ids.!['item:' + #this]";
    }
    if (type == Date.class || value instanceof Timestamp || value instanceof Calendar) {
      return "whose text depends on the node's time zone. Use its toInstant()";
    }
    if (value instanceof ZonedDateTime || value instanceof OffsetDateTime) {
      return "which prints one moment differently in each zone. Use its toInstant()";
    }
    if (value instanceof OffsetTime) {
      return "which prints one time differently at each offset. Use its"
          + " withOffsetSameInstant(T(java.time.ZoneOffset).UTC).toLocalTime()";
    }
    if (value instanceof BigDecimal) {
      return "for which 10.0 and 10.00 would be two locks. Use its stripTrailingZeros().toPlainString()";
    }
    // Kotlin unwraps a value class that is a plain parameter, but not one that is nullable or in a
    // list. The same id would give two keys.
    if (depth == 0
        && KotlinDetector.isInlineClass(type)
        && contents.stream().anyMatch(bare -> !value.toString().equals(String.valueOf(bare)))) {
      return "a value class, which prints differently as a plain parameter. Use its property "
          + propertyOf(type);
    }
    // The fields of an ordinary class may be lazy or huge, so only its text is looked at.
    String text = contents.isEmpty() && !(value instanceof CharSequence) ? value.toString() : "";
    return text.contains("@") && IDENTITY.matcher(text).find()
        ? "whose text includes Object's toString and differs on every node" + USE_A_PROPERTY
        : null;
  }

  /** Returns the values that a record or a container holds, and none for an ordinary class. */
  private static Collection<?> contents(Object value) {
    List<Method> components = SHAPES.get(value.getClass()).components();
    if (!components.isEmpty()) {
      return components.stream().map(each -> ReflectionUtils.invokeMethod(each, value)).toList();
    }
    if (value instanceof Map<?, ?> map) {
      return Stream.concat(map.keySet().stream(), map.values().stream()).toList();
    }
    if (value instanceof Optional<?> optional) {
      return optional.stream().toList();
    }
    return value instanceof Collection<?> collection ? collection : List.of();
  }

  private static String propertyOf(Class<?> valueClass) {
    return Stream.of(valueClass.getDeclaredFields())
        .filter(field -> !Modifier.isStatic(field.getModifiers()))
        .map(Field::getName)
        .collect(Collectors.joining());
  }

  private static String describe(Object value, String flaw) {
    return "a " + value.getClass().getTypeName() + ", " + flaw;
  }
}
