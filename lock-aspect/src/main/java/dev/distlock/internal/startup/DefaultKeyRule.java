package dev.distlock.internal.startup;

import dev.distlock.internal.Text;
import dev.distlock.internal.declaration.LockedMethod;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.aop.scope.ScopedProxyUtils;

/** Refuses a default key that two bean classes inherit, since it could mean one lock or two. */
final class DefaultKeyRule {

  private record KeyUser(String bean, Class<?> type) {}

  private final Map<String, KeyUser> users = new ConcurrentHashMap<>();

  void check(String bean, LockedMethod locked) {
    // A scoped bean and its proxy are one bean under two names.
    String name =
        ScopedProxyUtils.isScopedTarget(bean) ? ScopedProxyUtils.getOriginalBeanName(bean) : bean;
    String key = locked.defaultKey();
    KeyUser first = users.putIfAbsent(key, new KeyUser(name, locked.targetClass()));
    if (first != null && first.type() != locked.targetClass() && !first.bean().equals(name)) {
      throw locked.invalid(
          bean,
          "it has no key, and its default key is also that of bean %s, a %s"
              .formatted(Text.quote(first.bean()), first.type().getName()),
          ("For a lock per class, write key = \"targetClass.name + '.%s'\"."
                  + " To share one lock, write key = \"'%s'\"")
              .formatted(locked.method().getName(), key));
    }
  }
}
