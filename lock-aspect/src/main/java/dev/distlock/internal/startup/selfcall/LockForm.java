package dev.distlock.internal.startup.selfcall;

import dev.distlock.LockMode;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.expression.LockExpression;
import dev.distlock.internal.startup.selfcall.ExpressionForm.Inputs;
import java.lang.reflect.Method;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** A lock in a form that can be compared with another method's. */
record LockForm(LockMode mode, List<ExpressionForm> keys, @Nullable ExpressionForm condition) {

  /** Besides primitives and their boxes, the types whose values cannot change on the way. */
  private static final Set<Class<?>> IMMUTABLE = Set.of(String.class, UUID.class);

  /** Describes one of a method's locks, in a call with these arguments. */
  static LockForm of(Declaration lock, LockedMethod locked, Values arguments) {
    LockExpression key = lock.key();
    LockExpression condition = lock.condition();
    Function<String, ExpressionForm> meanings =
        name ->
            name.startsWith("#")
                ? variable(key.positionOf(name.substring(1)), locked, arguments)
                : word(name, locked.method());
    return new LockForm(
        lock.options().mode(),
        key.normalizedElements().stream().map(each -> ExpressionForm.of(each, meanings)).toList(),
        condition == null ? null : ExpressionForm.of(condition.normalized(), meanings));
  }

  /** Returns whether a call that has this lock is sure to have the other. */
  boolean includes(LockForm other) {
    return (mode == LockMode.EXCLUSIVE || other.mode == LockMode.SHARED)
        && other.keys.stream().allMatch(key -> key.inputs() == Inputs.FIXED && keys.contains(key))
        && isTakenWhenever(other);
  }

  /** Unlike a key, a condition may read a bean, as for a switch that turns both locks off. */
  private boolean isTakenWhenever(LockForm other) {
    return condition == null
        || (condition.equals(other.condition) && condition.inputs() != Inputs.UNKNOWN);
  }

  /** Returns the meaning of an operator, a bean, or a property of {@code #root}. */
  private static ExpressionForm word(String name, Method method) {
    return switch (name) {
      case "and", "or", "null", "true", "false", "matches", "targetClass" -> fixed(name);
      case "methodName" -> fixed("'" + method.getName() + "'");
      case "method.declaringClass" -> fixed(method.getDeclaringClass().toString());
      case "method", "args", "getMethod", "getMethodName", "getArgs" -> unknown();
      default -> new ExpressionForm(name, Inputs.OUTSIDE);
    };
  }

  /** Names a variable after the entry's parameter that it has the value of. */
  private static ExpressionForm variable(
      OptionalInt position, LockedMethod locked, Values arguments) {
    if (position.isEmpty()) {
      return unknown();
    }
    Method method = locked.method();
    int index = position.getAsInt();
    Class<?> type =
        ResolvableType.forMethodParameter(method, index, locked.targetClass()).toClass();
    boolean immutable = ClassUtils.isPrimitiveOrWrapper(type) || IMMUTABLE.contains(type);
    Value value = arguments.argument(Member.of(method).slotOf(index));
    if (!immutable || !(value instanceof Value.Parameter parameter)) {
      return unknown();
    }
    // The name includes the type, since a char that is passed on as an int prints differently.
    Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(type);
    return fixed("#" + parameter.slot() + boxed.getSimpleName());
  }

  private static ExpressionForm fixed(String text) {
    return new ExpressionForm(text, Inputs.FIXED);
  }

  private static ExpressionForm unknown() {
    return new ExpressionForm("?", Inputs.UNKNOWN);
  }
}
