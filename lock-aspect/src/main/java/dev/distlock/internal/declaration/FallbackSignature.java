package dev.distlock.internal.declaration;

import static org.springframework.core.KotlinDetector.isSuspendingFunction;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.internal.Text;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the method that {@link DistributedLock#fallback} names, and checks that it can stand in.
 */
final class FallbackSignature {

  private FallbackSignature() {}

  static Method find(LockedMethod locked) {
    String name = locked.annotation().fallback().strip();
    List<Class<?>> parameters = parameterTypes(locked.method(), locked);
    Method fallback =
        LockScan.methodsOf(
                locked.targetClass(),
                each -> each.equals(name) || LockScan.sourceName(each).equals(name))
            .stream()
            .filter(method -> !method.equals(locked.method()))
            .filter(method -> isSuspendingFunction(method) == isSuspendingFunction(locked.method()))
            .filter(method -> accepts(parameterTypes(method, locked), parameters))
            .max(Comparator.comparingInt(Method::getParameterCount))
            .orElseThrow(() -> missing(name, parameters, locked));
    checkReturnType(fallback, locked);
    checkExceptions(fallback, locked);
    checkOwnLock(fallback, locked);
    return fallback;
  }

  private static List<Class<?>> parameterTypes(Method method, LockedMethod locked) {
    return IntStream.range(0, method.getParameterCount() - (isSuspendingFunction(method) ? 1 : 0))
        .mapToObj(i -> ResolvableType.forMethodParameter(method, i, locked.targetClass()))
        .<Class<?>>map(ResolvableType::toClass)
        .toList();
  }

  private static boolean accepts(List<Class<?>> candidate, List<Class<?>> parameters) {
    int count = parameters.size();
    if (candidate.size() != count + 1) {
      return candidate.equals(parameters);
    }
    return candidate.subList(0, count).equals(parameters)
        && Throwable.class.isAssignableFrom(candidate.get(count))
        && candidate.get(count).isAssignableFrom(LockBusyException.class);
  }

  private static DeclarationMistake missing(
      String name, List<Class<?>> parameters, LockedMethod locked) {
    return new DeclarationMistake(
        "its fallback %s is not another method of the bean with the same parameters"
            .formatted(Text.quote(name)),
        "Declare %s %s(%s), optionally with a LockBusyException as the last parameter"
            .formatted(
                isSuspendingFunction(locked.method())
                    ? "suspend fun"
                    : locked.returnType().toClass().getSimpleName(),
                name,
                parameters.stream().map(Class::getSimpleName).collect(Collectors.joining(", "))));
  }

  private static void checkReturnType(Method fallback, LockedMethod locked) {
    ResolvableType wanted = locked.returnType();
    ResolvableType given = ResolvableType.forMethodReturnType(fallback, locked.targetClass());
    boolean fits =
        ClassUtils.isAssignable(wanted.toClass(), given.toClass())
            && (!wanted.hasGenerics()
                || wanted.hasUnresolvableGenerics()
                || wanted.isAssignableFromResolvedPart(given));
    if (!fits) {
      throw unfit(fallback, "returns " + given, "Make the fallback return " + wanted);
    }
  }

  private static void checkExceptions(Method fallback, LockedMethod locked) {
    for (Class<?> thrown : fallback.getExceptionTypes()) {
      if (!RuntimeException.class.isAssignableFrom(thrown)
          && !Error.class.isAssignableFrom(thrown)
          && !ReflectionUtils.declaresException(locked.method(), thrown)) {
        throw unfit(
            fallback,
            "throws the checked " + thrown.getName(),
            "Declare that exception on the locked method too, or handle it in the fallback");
      }
    }
  }

  private static void checkOwnLock(Method fallback, LockedMethod locked) {
    LockedMethod own = LockedMethod.find(fallback, locked.targetClass()).orElse(null);
    if (own != null && own.declaredOnType()) {
      throw unfit(
          fallback,
          "is public, so the lock on the class covers it too",
          "Make the fallback protected or package-private");
    }
    if (own != null && own.annotations().stream().anyMatch(lock -> !lock.fallback().isBlank())) {
      throw unfit(
          fallback,
          "has a fallback of its own, which could loop",
          "Remove one of the two fallbacks");
    }
  }

  private static DeclarationMistake unfit(Method fallback, String problem, String fix) {
    return new DeclarationMistake("its fallback " + fallback.getName() + " " + problem, fix);
  }
}
