package dev.distlock.internal.startup;

import static dev.distlock.internal.startup.Applications.assertRefused;
import static dev.distlock.internal.startup.Applications.assertStarts;
import static dev.distlock.internal.startup.Applications.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.annotation.AliasFor;

/** Declarations whose key is not what it seems stop start-up, and the fixes they name work. */
class AmbiguousKeyTest {

  abstract static class Job {
    @DistributedLock
    public void tick() {}
  }

  static class Billing extends Job {}

  static class Mailing extends Job {}

  @Test
  void defaultKeyThatTwoBeanClassesInheritIsRefused() {
    String[] message = {
      "bean 'mailing'",
      "bean 'billing'",
      "targetClass.name + '.tick'",
      Job.class.getName() + ".tick'"
    };
    var billing = with().withBean("billing", Billing.class);
    assertRefused(billing.withBean("mailing", Mailing.class), message);
    assertRefused(
        billing.withBean("mailing", Mailing.class, Mailing::new, bean -> bean.setLazyInit(true)),
        message);
  }

  static class OwnTick extends Job {
    @Override
    public void tick() {}
  }

  @Test
  void defaultKeyMayServeTwoBeansOfOneClassOrAClassThatOverridesTheMethod() {
    assertStarts(with(OwnTick.class).withBean("one", Billing.class).withBean("two", Billing.class));
  }

  interface Ticking {
    @DistributedLock
    default void tick() {}
  }

  static class Scoped {
    @Bean
    @Scope(value = "prototype", proxyMode = ScopedProxyMode.INTERFACES)
    Ticker ticker() {
      return new Ticker();
    }

    static class Ticker implements Ticking {}
  }

  @Test
  void scopedBeanDoesNotCompeteWithItsOwnProxy() {
    assertStarts(with(Scoped.class));
  }

  static class KeyReporter {
    @Autowired DistributedLocks locks;

    public String key() {
      return locks.current().key();
    }
  }

  static class PerClass extends KeyReporter {
    @DistributedLock(key = "targetClass.name + '.key'")
    @Override
    public String key() {
      return super.key();
    }
  }

  static class Subclass extends PerClass {}

  @Test
  void keyPerClassNamesTheBeansClass() {
    with(PerClass.class, Subclass.class)
        .run(
            context ->
                assertThat(context.getBean(Subclass.class).key())
                    .isEqualTo(Subclass.class.getName() + ".key"));
  }

  @DistributedLock
  static class LikeSynchronized extends KeyReporter {}

  @DistributedLock(key = "method.declaringClass.name + '.' + methodName")
  static class PerMethod extends KeyReporter {}

  @Test
  void lockOnAClassNeedsAKeyAndCanKeepTheDefaultOnesText() {
    assertRefused(
        with(LikeSynchronized.class),
        "on a type and has no key",
        PerMethod.class.getAnnotation(DistributedLock.class).key());
    with(PerMethod.class)
        .run(
            context ->
                assertThat(context.getBean(PerMethod.class).key())
                    .isEqualTo(KeyReporter.class.getName() + ".key"));
  }

  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock
  @interface BareKey {
    String key();
  }

  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock
  @interface BareValue {
    String value();
  }

  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock
  @interface AliasedToEachOther {
    @AliasFor("key")
    String value() default "";

    @AliasFor("value")
    String key() default "";
  }

  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock
  @Cacheable
  @interface AliasedElsewhere {
    @AliasFor(annotation = Cacheable.class)
    String key();
  }

  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock
  @interface Aliased {
    @AliasFor(annotation = DistributedLock.class)
    String key() default "";

    String reason() default "";
  }

  @Retention(RetentionPolicy.RUNTIME)
  @Aliased
  @interface BareWaitTime {
    String waitTime();
  }

  @Retention(RetentionPolicy.RUNTIME)
  @Aliased
  @interface AliasedInTwoSteps {
    @AliasFor(annotation = Aliased.class)
    String key();
  }

  static class UsesBareKey {
    @BareKey(key = "'k'")
    public void run() {}
  }

  @BareValue("'k'")
  static class UsesBareValue {
    public void run() {}
  }

  static class UsesAliasedToEachOther {
    @AliasedToEachOther("'k'")
    public void run() {}
  }

  static class UsesAliasedElsewhere {
    @AliasedElsewhere(key = "'k'")
    public void run() {}
  }

  static class UsesBareWaitTime {
    @BareWaitTime(waitTime = "1s")
    public void run() {}
  }

  @AliasedInTwoSteps(key = "'k'")
  static class UsesAliased extends KeyReporter {}

  @Test
  void composedAttributeThatIsNoAliasOfTheLocksIsRefused() {
    String fix = "@AliasFor(annotation = DistributedLock.class, attribute = \"key\")";
    assertRefused(with(UsesBareKey.class), "key of @" + BareKey.class.getName(), fix);
    assertRefused(with(UsesBareValue.class), "value of @", "so Spring ignores it", fix);
    assertRefused(with(UsesAliasedToEachOther.class), "key of @", fix);
    assertRefused(with(UsesAliasedElsewhere.class), "key of @", fix);
    assertRefused(with(UsesBareWaitTime.class), "waitTime of @");
  }

  @Test
  void composedAttributeThatIsAnAliasSetsTheKey() {
    with(UsesAliased.class)
        .run(context -> assertThat(context.getBean(UsesAliased.class).key()).isEqualTo("k"));
  }
}
