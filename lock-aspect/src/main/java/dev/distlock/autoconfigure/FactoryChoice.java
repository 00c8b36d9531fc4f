package dev.distlock.autoconfigure;

import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Chooses the connection factory that holds the locks, among the application's beans. */
final class FactoryChoice {

  private static final Log LOG = LogFactory.getLog(FactoryChoice.class);

  private FactoryChoice() {}

  /**
   * Returns the factory with {@link LockConnectionFactory}, or else the only or primary one.
   *
   * @param annotated the beans that have that annotation, of any type
   * @throws UnfitFactoryException if there is none, or no clear choice
   */
  static RedisConnectionFactory choose(
      List<Object> annotated,
      ObjectProvider<RedisConnectionFactory> factories,
      ListableBeanFactory beans) {
    return annotated.isEmpty() ? onlyOrPrimary(factories, beans) : onlyAnnotated(annotated);
  }

  private static RedisConnectionFactory onlyAnnotated(List<Object> annotated) {
    if (annotated.size() == 1 && annotated.get(0) instanceof RedisConnectionFactory factory) {
      return factory;
    }
    throw new UnfitFactoryException(
        "@LockConnectionFactory is on beans of the types %s."
            .formatted(annotated.stream().map(bean -> bean.getClass().getSimpleName()).toList()),
        "Put it on exactly one bean, a RedisConnectionFactory.");
  }

  private static RedisConnectionFactory onlyOrPrimary(
      ObjectProvider<RedisConnectionFactory> factories, ListableBeanFactory beans) {
    // A scoped bean is listed twice: as its proxy, and as that proxy's target.
    List<String> names =
        Stream.of(beans.getBeanNamesForType(RedisConnectionFactory.class))
            .filter(name -> !ScopedProxyUtils.isScopedTarget(name))
            .toList();
    RedisConnectionFactory chosen = factories.getIfUnique();
    if (chosen == null && names.isEmpty()) {
      throw new UnfitFactoryException(
          "There is no RedisConnectionFactory bean to hold the distributed locks.",
          "Let Boot configure one from spring.data.redis.*, or set distributed-lock.store=local in tests.");
    }
    String unmarked =
        "None of the RedisConnectionFactory beans %s is marked @LockConnectionFactory"
            .formatted(names);
    String fix = "Mark the one that is to hold the locks.";
    if (chosen == null) {
      throw new UnfitFactoryException(unmarked + ".", fix);
    }
    if (names.size() > 1) {
      LOG.warn(unmarked + ", so the locks go to the primary one. " + fix);
    }
    return chosen;
  }
}
