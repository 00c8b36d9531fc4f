package dev.distlock.internal.startup;

import dev.distlock.LockLostException;
import dev.distlock.internal.declaration.LockedMethod;
import java.util.List;
import org.springframework.aop.Advisor;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.Search;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/**
 * Refuses a retry outside the lock that would take a {@link LockLostException} for a failed
 * attempt: the body may have finished. Both libraries are known by name, so neither has to be
 * present.
 */
final class RetryRule {

  /** A library's {@code @Retryable}, and its attributes that list exceptions. */
  private enum Retryable {
    SPRING("org.springframework.resilience.annotation.Retryable", "includes", "excludes"),
    SPRING_RETRY("org.springframework.retry.annotation.Retryable", "retryFor", "noRetryFor");

    private final String annotation;
    private final String includes;
    private final String excludes;

    Retryable(String annotation, String includes, String excludes) {
      this.annotation = annotation;
      this.includes = includes;
      this.excludes = excludes;
    }
  }

  private static final String SPRING_RETRY_ADVISOR =
      "org.springframework.retry.annotation.RetryConfiguration";
  private static final Search SEARCH = MergedAnnotations.search(SearchStrategy.TYPE_HIERARCHY);

  private RetryRule() {}

  /** Checks a method, given the advisors that its proxy applies before the lock. */
  static void check(String bean, LockedMethod locked, List<Advisor> outer) {
    // Spring 7 puts its advice first whatever the order, and may not have added it yet.
    check(bean, locked, Retryable.SPRING);
    if (outer.stream().anyMatch(each -> each.getClass().getName().equals(SPRING_RETRY_ADVISOR))) {
      check(bean, locked, Retryable.SPRING_RETRY);
    }
  }

  private static void check(String bean, LockedMethod locked, Retryable kind) {
    MergedAnnotation<?> onMethod = SEARCH.from(locked.method()).get(kind.annotation);
    MergedAnnotation<?> retry =
        onMethod.isPresent() ? onMethod : SEARCH.from(locked.targetClass()).get(kind.annotation);
    if (!retry.isPresent()) {
      return;
    }
    // Spring Retry's value is no alias of retryFor, and wins over it.
    Class<?>[] value = retry.getClassArray("value");
    List<Class<?>> retried = List.of(value.length > 0 ? value : retry.getClassArray(kind.includes));
    if ((retried.isEmpty() || coversLoss(retried))
        && !retried.contains(LockLostException.class)
        && !coversLoss(List.of(retry.getClassArray(kind.excludes)))) {
      throw locked.invalid(
          bean,
          "its @Retryable would run it again after a LockLostException, even if it had finished",
          "Add %s = LockLostException.class. If it is safe to run twice, list that class in %s"
              .formatted(kind.excludes, kind.includes));
    }
  }

  private static boolean coversLoss(List<Class<?>> types) {
    return types.stream().anyMatch(type -> type.isAssignableFrom(LockLostException.class));
  }
}
