package dev.distlock.internal.declaration;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads a property through the getter that SpEL would choose, found once for each class. */
final class PropertyTerm implements Term {

  private final Term owner;
  private final PropertyOrFieldReference property;
  private final Scope scope;
  private final Map<Class<?>, Optional<Method>> getters = new ConcurrentHashMap<>();

  PropertyTerm(Term owner, PropertyOrFieldReference property, Scope scope) {
    this.owner = owner;
    this.property = property;
    this.scope = scope;
  }

  @Override
  public @Nullable Object value(Object target, Object[] args) {
    Object object = owner.value(target, args);
    Method getter = object == null || object instanceof Class ? null : getter(object.getClass());
    return getter == null
        ? scope.evaluate(property, object, args)
        : ReflectionUtils.invokeMethod(getter, object);
  }

  private @Nullable Method getter(Class<?> type) {
    Optional<Method> known = getters.get(type);
    return (known != null ? known : getters.computeIfAbsent(type, this::findGetter)).orElse(null);
  }

  private Optional<Method> findGetter(Class<?> type) {
    return Optional.ofNullable(Members.getter(type, property.getName()))
        .map(getter -> ClassUtils.getPubliclyAccessibleMethodIfPossible(getter, type))
        .filter(Method::trySetAccessible);
  }
}
