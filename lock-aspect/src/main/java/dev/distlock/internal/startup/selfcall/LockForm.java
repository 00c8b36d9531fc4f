package dev.distlock.internal.startup.selfcall;

import dev.distlock.LockMode;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.LockedMethod;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.aspectj.apache.bcel.generic.Type;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * A lock in a form that can be compared with another method's, whatever the parameters are called.
 *
 * @param arguments gives the {@linkplain Values value} in each slot of the method's arguments
 */
record LockForm(Declaration lock, LockedMethod locked, IntUnaryOperator arguments) {

  /** Besides primitives and their boxes, the types whose values cannot change on the way. */
  private static final Set<Class<?>> IMMUTABLE = Set.of(String.class, UUID.class);

  /** Quoted text, or a name that no dot precedes: a variable, a bean, an operator or a property. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "'[^']*'|(?<![\\w$.])(?:#root\\.)?(method\\.declaringClass|[#@&]?[\\p{L}_$][\\p{L}\\d_$]*)");

  /** Put on a value that may differ between the two calls. */
  private static final String UNKNOWN = "\0";

  /** Put on what is read from outside the call, such as a bean or a static method. */
  private static final String OUTSIDE = "\1";

  /** Returns whether a call that has this lock is sure to have the other. */
  boolean includes(LockForm other) {
    List<String> own =
        keys().filter(key -> !key.contains(UNKNOWN) && !key.contains(OUTSIDE)).toList();
    return (lock.options().mode() == LockMode.EXCLUSIVE
            || other.lock.options().mode() == LockMode.SHARED)
        && other.keys().allMatch(own::contains)
        && (lock.condition() == null
            || (condition().equals(other.condition()) && !condition().contains(UNKNOWN)));
  }

  private String condition() {
    return lock.condition() == null ? "" : text(lock.condition().normalized());
  }

  private Stream<String> keys() {
    return lock.key().normalizedElements().stream().map(this::text);
  }

  /** SpEL's own rendering of a parsed expression has one spacing and quoting. */
  private String text(String normalized) {
    return TOKEN
        .matcher(normalized)
        .replaceAll(
            token ->
                Matcher.quoteReplacement(
                    token.group(1) == null ? token.group() : meaning(token.group(1))));
  }

  private String meaning(String name) {
    if (name.startsWith("#")) {
      int index = lock.key().positionOf(name.substring(1)).orElse(-1);
      return index < 0 ? UNKNOWN : parameter(index);
    }
    return switch (name) {
      case "and", "or", "null", "true", "false", "matches", "targetClass" -> name;
      case "methodName" -> "'" + locked.method().getName() + "'";
      case "method.declaringClass" -> locked.method().getDeclaringClass().toString();
      case "method", "args", "getMethod", "getMethodName", "getArgs" -> UNKNOWN;
      default -> OUTSIDE + name;
    };
  }

  /** The name includes the type, since a char that is passed on as an int prints differently. */
  private String parameter(int index) {
    Class<?> type =
        ResolvableType.forMethodParameter(locked.method(), index, locked.targetClass()).toClass();
    Stream<Class<?>> before = Stream.of(locked.method().getParameterTypes()).limit(index);
    int value = arguments.applyAsInt(1 + before.map(Type::getType).mapToInt(Type::getSize).sum());
    return value > Values.BEAN
            && (ClassUtils.isPrimitiveOrWrapper(type) || IMMUTABLE.contains(type))
        ? "#" + value + ClassUtils.resolvePrimitiveIfNecessary(type).getSimpleName()
        : UNKNOWN;
  }
}
