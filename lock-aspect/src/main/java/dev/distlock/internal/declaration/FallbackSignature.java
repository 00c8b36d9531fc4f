package dev.distlock.internal.declaration;

import static org.springframework.core.KotlinDetector.isSuspendingFunction;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.internal.Text;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the method that {@link DistributedLock#fallback} names, and checks that it can stand in.
 */
final class FallbackSignature {

  private final String name;
  private final LockedMethod locked;

  FallbackSignature(String name, LockedMethod locked) {
    this.name = name;
    this.locked = locked;
  }

  /** Of two overloads that fit, returns the one that takes the exception. */
  Method find() {
    List<Class<?>> parameters = parameterTypes(locked.method());
    Predicate<String> named = each -> each.equals(name) || LockScan.sourceName(each).equals(name);
    Method fallback =
        LockScan.methodsOf(locked.targetClass(), named).stream()
            .filter(method -> !method.equals(locked.method()))
            .filter(method -> isSuspendingFunction(method) == isSuspendingFunction(locked.method()))
            .filter(method -> accepts(parameterTypes(method), parameters))
            .max(Comparator.comparingInt(Method::getParameterCount))
            .orElseThrow(() -> missing(parameters));
    checkReturnType(fallback);
    checkExceptions(fallback);
    LockedMethod.find(fallback, locked.targetClass()).ifPresent(this::checkOwnLock);
    return fallback;
  }

  /** Leaves out the continuation that Kotlin adds to a suspend function. */
  private List<Class<?>> parameterTypes(Method method) {
    return IntStream.range(0, method.getParameterCount() - (isSuspendingFunction(method) ? 1 : 0))
        .mapToObj(i -> ResolvableType.forMethodParameter(method, i, locked.targetClass()))
        .<Class<?>>map(ResolvableType::toClass)
        .toList();
  }

  /** A fallback has the same parameters, and may add one for the exception. */
  private static boolean accepts(List<Class<?>> candidate, List<Class<?>> parameters) {
    int count = parameters.size();
    if (candidate.size() != count + 1) {
      return candidate.equals(parameters);
    }
    return candidate.subList(0, count).equals(parameters)
        && Throwable.class.isAssignableFrom(candidate.get(count))
        && candidate.get(count).isAssignableFrom(LockBusyException.class);
  }

  private DeclarationMistake missing(List<Class<?>> parameters) {
    String type = locked.returnType().toClass().getSimpleName();
    return unfit(
        "is not another method of the bean with the same parameters",
        "Declare %s %s(%s), optionally with a LockBusyException as the last parameter"
            .formatted(
                isSuspendingFunction(locked.method()) ? "suspend fun" : type,
                name,
                parameters.stream().map(Class::getSimpleName).collect(Collectors.joining(", "))));
  }

  private void checkReturnType(Method fallback) {
    ResolvableType wanted = locked.returnType();
    ResolvableType given = ResolvableType.forMethodReturnType(fallback, locked.targetClass());
    boolean fits =
        ClassUtils.isAssignable(wanted.toClass(), given.toClass())
            && (!wanted.hasGenerics()
                || wanted.hasUnresolvableGenerics()
                || wanted.isAssignableFromResolvedPart(given));
    if (!fits) {
      throw unfit("returns " + given, "Make the fallback return " + wanted);
    }
  }

  private void checkExceptions(Method fallback) {
    for (Class<?> thrown : fallback.getExceptionTypes()) {
      if (!RuntimeException.class.isAssignableFrom(thrown)
          && !Error.class.isAssignableFrom(thrown)
          && !ReflectionUtils.declaresException(locked.method(), thrown)) {
        throw unfit(
            "throws the checked " + thrown.getName(),
            "Declare that exception on the locked method too, or handle it in the fallback");
      }
    }
  }

  private void checkOwnLock(LockedMethod own) {
    if (own.declaredOnType()) {
      throw unfit(
          "is public, so the lock on the class covers it too",
          "Make the fallback protected or package-private");
    }
    if (own.annotations().stream().anyMatch(lock -> !lock.fallback().isBlank())) {
      throw unfit("has a fallback of its own, which could loop", "Remove one of the two fallbacks");
    }
  }

  private DeclarationMistake unfit(String problem, String fix) {
    return new DeclarationMistake("its fallback " + Text.quote(name) + " " + problem, fix);
  }
}
