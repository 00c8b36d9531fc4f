package dev.distlock.internal.startup;

import dev.distlock.DistributedLock;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.declaration.Mistakes;
import dev.distlock.internal.startup.selfcall.ProxyKind;
import dev.distlock.internal.startup.selfcall.SameLock;
import dev.distlock.internal.startup.selfcall.SelfCall;
import dev.distlock.internal.startup.selfcall.SelfCallSearch;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Refuses locks that are valid in themselves, but fail in the bean or beside the other beans. */
final class BeanRules {

  private final ConfigurableListableBeanFactory beans;
  private final SameLock sameLock;
  private final Supplier<List<String>> allowedSelfCalls;
  private final DefaultKeyRule defaultKeys = new DefaultKeyRule();

  BeanRules(
      Declarations declarations,
      ConfigurableListableBeanFactory beans,
      Supplier<List<String>> allowedSelfCalls) {
    this.beans = beans;
    this.sameLock = new SameLock(declarations, beans);
    this.allowedSelfCalls = allowedSelfCalls;
  }

  /** Checks each of a bean's locked methods by itself. */
  void checkMethods(String bean, List<LockedMethod> locked, Mistakes mistakes) {
    Set<String> lifecycle = LifecycleMethods.namesOf(bean, locked.get(0).targetClass(), beans);
    for (LockedMethod each : locked) {
      mistakes.check(() -> refuseIfLifecycleMethod(bean, each, lifecycle));
      mistakes.check(() -> SuspendTransactionRule.check(bean, each, beans));
      if (each.annotations().stream().anyMatch(lock -> lock.key().isEmpty())) {
        mistakes.check(() -> defaultKeys.check(bean, each));
      }
    }
  }

  /** Checks the calls through {@code this}, given all the locked methods of the bean's class. */
  void checkSelfCalls(String bean, List<LockedMethod> locked, ProxyKind proxy, Mistakes mistakes) {
    Set<String> calledDirectly =
        new HashSet<>(LifecycleMethods.namesOf(bean, locked.get(0).targetClass(), beans));
    for (LockedMethod each : locked) {
      for (DistributedLock lock : each.annotations()) {
        if (!lock.fallback().isBlank()) {
          calledDirectly.add(lock.fallback().strip());
        }
      }
    }
    for (SelfCall call : new SelfCallSearch(locked, sameLock).run(calledDirectly, proxy)) {
      if (!call.isAmong(allowedSelfCalls.get())) {
        mistakes.add(call.mistake(bean));
      }
    }
  }

  private static void refuseIfLifecycleMethod(
      String bean, LockedMethod locked, Set<String> lifecycle) {
    Method method = locked.method();
    if (method.getParameterCount() == 0 && lifecycle.contains(method.getName())) {
      throw locked.invalid(
          bean,
          "Spring calls init and destroy methods on the bean itself, past its proxy",
          locked.declaredOnType()
              ? "Move the annotation from the class to its other methods"
              : "Take the lock inside the method with DistributedLocks, or move the work to"
                  + " an @EventListener(ApplicationReadyEvent.class) method");
    }
  }
}
