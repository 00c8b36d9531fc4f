package dev.distlock.internal.startup;

import dev.distlock.WhenBusy;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.DeclarationMistake;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.LockScan;
import dev.distlock.internal.declaration.LockedMethod;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/**
 * Warns of a message listener whose lock does not wait, or skips: a busy key can then cost the
 * message. It is no mistake, since the broker may be set up for that, or the loss may be meant.
 */
public final class ListenerWarnings implements SmartInitializingSingleton {

  /** The annotations are known by name, so that none of the libraries has to be present. */
  private enum Broker {
    KAFKA(
        "org.springframework.kafka.annotation.Kafka",
        "by default the record is tried ten times with no pause, and then skipped"),
    JMS(
        "org.springframework.jms.annotation.Jms",
        "the broker can use up its redeliveries at once, and give up on the message"),
    RABBIT(
        "org.springframework.amqp.rabbit.annotation.Rabbit",
        "the message is delivered again with no pause, or dropped if redeliveries are limited");

    private final String listener;
    private final String handler;
    private final String afterFailure;

    Broker(String annotationPrefix, String afterFailure) {
      this.listener = annotationPrefix + "Listener";
      this.handler = annotationPrefix + "Handler";
      this.afterFailure = afterFailure;
    }

    /** A listener on a class gives its messages to the methods that are marked as handlers. */
    boolean calls(Method method, Class<?> type) {
      return has(method, listener) || (has(method, handler) && has(type, listener));
    }

    private static boolean has(AnnotatedElement element, String annotation) {
      return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).isPresent(annotation);
    }
  }

  private static final Log log = LogFactory.getLog(ListenerWarnings.class);

  private final Declarations declarations;
  private final ConfigurableListableBeanFactory beans;
  private final Duration defaultWaitTime;

  public ListenerWarnings(
      Declarations declarations, ConfigurableListableBeanFactory beans, Duration defaultWaitTime) {
    this.declarations = declarations;
    this.beans = beans;
    this.defaultWaitTime = defaultWaitTime;
  }

  @Override
  public void afterSingletonsInstantiated() {
    for (Class<?> type : lockedClasses()) {
      for (Method method : LockScan.candidates(type)) {
        Stream.of(Broker.values())
            .filter(broker -> broker.calls(method, type))
            .findFirst()
            .ifPresent(broker -> check(method, type, broker));
      }
    }
  }

  private Set<Class<?>> lockedClasses() {
    Set<Class<?>> classes = new LinkedHashSet<>();
    for (String listed : beans.getBeanNamesForType(Object.class, true, false)) {
      String name = BeanFactoryUtils.transformedBeanName(listed);
      Object singleton = beans.getSingleton(name);
      Class<?> type =
          singleton == null
              ? beans.getType(name, false)
              : AopProxyUtils.ultimateTargetClass(singleton);
      if (type != null && LockScan.mentionsLock(type)) {
        classes.add(ClassUtils.getUserClass(type));
      }
    }
    return classes;
  }

  private void check(Method method, Class<?> type, Broker broker) {
    Stream.iterate(firstLock(method, type), Objects::nonNull, Declaration::next)
        .map(lock -> riskOf(lock, broker))
        .filter(Objects::nonNull)
        .distinct()
        .forEach(
            risk ->
                log.warn(
                    "@DistributedLock on the listener %s %s. See \"A message listener\" in the recipes."
                        .formatted(ClassUtils.getQualifiedMethodName(method, type), risk)));
  }

  private @Nullable Declaration firstLock(Method method, Class<?> type) {
    // Kotlin copies a function's annotations to its static helper and final overloads.
    if ((method.getModifiers() & LockedMethod.NOT_OVERRIDABLE) != 0) {
      return null;
    }
    try {
      return declarations.find(method, type);
    } catch (DeclarationMistake leftToDeclarationCheck) {
      return null; // That reports it with all the others, unless the bean is a mock.
    }
  }

  private @Nullable String riskOf(Declaration lock, Broker broker) {
    if (lock.annotation().whenBusy() == WhenBusy.SKIP) {
      return "has whenBusy = SKIP, so a message whose key is busy is acknowledged and dropped."
          + " Remove SKIP, and give the lock a waitTime";
    }
    if (!lock.options().waitTime().orElse(defaultWaitTime).isZero()) {
      return null;
    }
    String outcome =
        lock.annotation().fallback().isBlank()
            ? "the call fails, and " + broker.afterFailure
            : "the fallback runs, and the message is acknowledged when it returns";
    return "does not wait. If the key is busy, %s. Give the lock a waitTime".formatted(outcome);
  }
}
