package dev.distlock.internal.startup.selfcall;

import static org.springframework.beans.factory.BeanFactoryUtils.beanNamesForTypeIncludingAncestors;

import dev.distlock.LockKeyCustomizer;
import dev.distlock.LockMode;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.expression.LockExpression;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Decides whether a locked method that calls another through {@code this} holds its locks. */
public final class SameLock {

  /** Besides primitives and their boxes, the types whose values cannot change on the way. */
  private static final Set<Class<?>> IMMUTABLE = Set.of(String.class, UUID.class);

  private final Declarations declarations;
  private final ListableBeanFactory beans;

  public SameLock(Declarations declarations, ListableBeanFactory beans) {
    this.beans = beans;
    this.declarations = declarations;
  }

  /**
   * Returns whether the caller is sure to hold every lock of the callee.
   *
   * @param passed for each parameter of the callee, the index of the caller's parameter that is
   *     passed straight on, or a negative number
   */
  boolean isHeld(LockedMethod caller, LockedMethod callee, IntUnaryOperator passed) {
    if (beanNamesForTypeIncludingAncestors(beans, LockKeyCustomizer.class, true, false).length
        > 0) {
      return false; // It may answer differently by the time of the inner call.
    }
    IntFunction<@Nullable String> own = index -> name(caller, index, index);
    IntFunction<@Nullable String> given = index -> name(callee, index, passed.applyAsInt(index));
    return locks(callee)
        .allMatch(needed -> locks(caller).anyMatch(held -> includes(held, own, needed, given)));
  }

  private static boolean includes(
      Declaration held,
      IntFunction<@Nullable String> own,
      Declaration needed,
      IntFunction<@Nullable String> given) {
    LockExpression condition = held.condition();
    return (held.options().mode() == LockMode.EXCLUSIVE
            || needed.options().mode() == LockMode.SHARED)
        && new ExpressionForm(held.key(), own).includesKeys(new ExpressionForm(needed.key(), given))
        && (condition == null
            || (needed.condition() != null
                && new ExpressionForm(condition, own)
                    .isSameCondition(new ExpressionForm(needed.condition(), given))));
  }

  /** The name includes the type, since a char that is passed on as an int prints differently. */
  private static @Nullable String name(LockedMethod locked, int index, int callersIndex) {
    Class<?> type =
        ResolvableType.forMethodParameter(locked.method(), index, locked.targetClass()).toClass();
    return callersIndex >= 0 && (ClassUtils.isPrimitiveOrWrapper(type) || IMMUTABLE.contains(type))
        ? "#" + callersIndex + ClassUtils.resolvePrimitiveIfNecessary(type).getSimpleName()
        : null;
  }

  private Stream<Declaration> locks(LockedMethod locked) {
    Declaration first =
        Objects.requireNonNull(declarations.find(locked.method(), locked.targetClass()));
    return Stream.iterate(first, Objects::nonNull, Declaration::next);
  }
}
