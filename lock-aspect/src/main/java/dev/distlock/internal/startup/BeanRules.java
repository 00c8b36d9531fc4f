package dev.distlock.internal.startup;

import dev.distlock.DistributedLock;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.LockedMethod;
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

  /** Checks a bean, given all the locked methods of its class. */
  void check(String bean, List<LockedMethod> locked, ProxyKind proxy) {
    Set<String> lifecycle = LifecycleMethods.namesOf(bean, locked.get(0).targetClass(), beans);
    Set<String> calledDirectly = new HashSet<>(lifecycle);
    for (LockedMethod each : locked) {
      refuseIfLifecycleMethod(bean, each, lifecycle);
      SuspendTransactionRule.check(bean, each, beans);
      for (DistributedLock lock : each.annotations()) {
        if (lock.key().isEmpty()) {
          defaultKeys.check(bean, each);
        }
        if (!lock.fallback().isBlank()) {
          calledDirectly.add(lock.fallback().strip());
        }
      }
    }
    for (SelfCall call : new SelfCallSearch(locked, sameLock).run(calledDirectly, proxy)) {
      if (!call.isAmong(allowedSelfCalls.get())) {
        throw call.mistake(bean);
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
