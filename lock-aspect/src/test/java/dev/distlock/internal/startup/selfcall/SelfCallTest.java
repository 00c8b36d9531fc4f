package dev.distlock.internal.startup.selfcall;

import static dev.distlock.internal.startup.Applications.assertRefused;
import static dev.distlock.internal.startup.Applications.assertStarts;
import static dev.distlock.internal.startup.Applications.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import jakarta.annotation.PostConstruct;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.OverridingClassLoader;

class SelfCallTest {

  private static final String MISSES = "calls it through this";

  static Stream<Class<?>> missedProxy() {
    return beansIn(MissedProxy.class);
  }

  static Stream<Class<?>> keptLock() {
    return beansIn(KeptLock.class);
  }

  @ParameterizedTest
  @MethodSource("missedProxy")
  void callThatMissesTheProxyStopsStartUpAndNamesTheCaller(Class<?> bean) {
    assertRefused(with().withBean(bean), ".go(MissedProxy.java:", MISSES, "allow-self-calls");
  }

  @ParameterizedTest
  @MethodSource("keptLock")
  void beanThatKeepsItsLocksStarts(Class<?> bean) {
    assertStarts(with().withBean(bean));
  }

  static class Traced {
    int callersLine;

    public void go() {
      List.of(1)
          .forEach(
              each -> {
                callersLine = 0;
                ship();
              });
    }

    @DistributedLock
    public void ship() {
      callersLine = new Throwable().getStackTrace()[1].getLineNumber();
    }
  }

  @Test
  void lineIsTheOneThatAStackTraceShows() {
    Traced traced = new Traced();
    traced.go();
    assertRefused(
        with(Traced.class),
        "Traced.ship() of bean",
        "Traced.go(SelfCallTest.java:" + traced.callersLine + ")");
  }

  static class Eager extends Shipping {
    static boolean ran;

    @PostConstruct
    void init() {
      ran = true;
      ship(1);
    }
  }

  @Test
  void refusalComesBeforeAnInitMethodCanRunUnlocked() {
    assertRefused(with(Eager.class), MISSES);
    assertThat(Eager.ran).isFalse();
  }

  @Test
  void lazyBeanIsRefusedAtStartUp() {
    assertRefused(
        with().withBean(MissedProxy.Direct.class, () -> null, bean -> bean.setLazyInit(true)),
        MISSES);
  }

  static class DeclaredAbstract {
    @Bean
    @Lazy
    Job job() {
      return new Job() {
        @Override
        public void go() {}
      };
    }

    abstract static class Job extends Shipping {
      public void go() {
        ship(1);
      }
    }
  }

  @Test
  void lazyBeanIsNotJudgedByTheAbstractTypeItIsDeclaredAs() {
    with(DeclaredAbstract.class).run(context -> assertThat(context.getBean("job")).isNotNull());
  }

  @SuppressWarnings("unused") // Spring calls it by name.
  static class Starting extends Shipping {
    private void begin() {
      ship(1);
    }

    @DistributedLock
    public void migrate() {}
  }

  @Test
  void initMethodMayNeitherBeLockedNorCallALockedMethod() {
    assertStarts(with(Starting.class));
    assertRefused(withInitMethod("begin"), "Starting.begin(", MISSES);
    assertRefused(withInitMethod("migrate"), "Starting.migrate()", "init and destroy methods");
  }

  static class Closing {
    static class Pool {
      @DistributedLock
      public void close() {}
    }

    @Bean
    Pool pool() {
      return new Pool();
    }
  }

  @Test
  void destroyMethodThatSpringInfersMayNotBeLocked() {
    assertRefused(with(Closing.class), "Pool.close()", "init and destroy methods");
  }

  static class Pools implements FactoryBean<Closing.Pool> {
    @Override
    public Closing.Pool getObject() {
      return new Closing.Pool();
    }

    @Override
    public Class<?> getObjectType() {
      return Closing.Pool.class;
    }
  }

  @Test
  void productOfAFactoryBeanHasNoDestroyMethod() {
    assertStarts(
        with()
            .withBean(
                Pools.class,
                Pools::new,
                bean -> bean.setDestroyMethodName(AbstractBeanDefinition.INFER_METHOD)));
  }

  static class InAnInitializer extends Shipping {
    final Runnable task = () -> ship(1);
  }

  @Test
  void fieldInitializerIsNamedAsTheConstructor() {
    assertRefused(with(InAnInitializer.class), "InAnInitializer.<init>(SelfCallTest.java:");
    assertStarts(allowing("InAnInitializer.<init>", InAnInitializer.class));
  }

  interface Keyed {
    String get();

    String step();
  }

  static class FinalTemplate implements Keyed {
    @Autowired DistributedLocks locks;

    @Override
    public final String get() {
      return step();
    }

    @DistributedLock(key = "'step'")
    @Override
    public String step() {
      return locks.current().key();
    }
  }

  @Test
  void finalMethodReachesTheLockThroughASubclassProxyButNotThroughAnInterfaceProxy() {
    with(FinalTemplate.class)
        .run(context -> assertThat(context.getBean(Keyed.class).get()).isEqualTo("step"));
    assertRefused(
        with(FinalTemplate.class).withPropertyValues("spring.aop.proxy-target-class=false"),
        MISSES);
  }

  static class BridgedTemplate extends FinalTemplate implements Supplier<String> {}

  @Test
  void finalMethodThatTheProxyForwardsToThroughABridgeIsRefused() {
    assertRefused(with(BridgedTemplate.class), MISSES);
    allowing("FinalTemplate.get", BridgedTemplate.class)
        .run(
            context ->
                assertThatIllegalStateException().isThrownBy(context.getBean(Supplier.class)::get));
  }

  interface Repository {
    @DistributedLock
    void save();

    default void saveTwice() {
      save();
    }
  }

  @Test
  void defaultMethodOfAnInterfaceThatOnlyAProxyImplementsIsChecked() {
    ProxyFactory factory = new ProxyFactory(new Object());
    factory.addInterface(Repository.class);
    assertRefused(
        with().withBean(Repository.class, () -> (Repository) factory.getProxy()),
        "Repository.saveTwice(",
        MISSES);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dev.distlock.internal.startup.selfcall.MissedProxy$Template.go",
        "dev.distlock.internal.startup.selfcall.MissedProxy.FromSuperclass#go",
        "Other.run, Template.go()"
      })
  void allowedCallerStarts(String names) {
    assertStarts(allowing(names, MissedProxy.FromSuperclass.class));
  }

  @Test
  void allowingAMethodAllowsItsLambdasAndAnonymousClasses() {
    assertStarts(allowing("NestedLambda.go", MissedProxy.NestedLambda.class));
    assertStarts(allowing("AnonymousClass.go", MissedProxy.AnonymousClass.class));
  }

  static class TwoCallers extends MissedProxy.Direct {
    public void goAgain() {
      ship(1);
    }
  }

  @Test
  void allowingOneCallerAllowsNoOther() {
    assertRefused(allowing("TwoCallers.go,Callers.goAgain", TwoCallers.class), "goAgain(", MISSES);
  }

  @Test
  void classThatCannotBeReadStartsWithAWarning() throws Exception {
    String name = MissedProxy.Direct.class.getName();
    ClassLoader encrypted =
        new OverridingClassLoader(getClass().getClassLoader()) {
          @Override
          protected boolean isEligibleForOverriding(String className) {
            return className.startsWith(MissedProxy.class.getName());
          }

          @Override
          public InputStream getResourceAsStream(String resource) {
            return resource.endsWith("$Direct.class")
                ? new ByteArrayInputStream("encrypted".getBytes(StandardCharsets.UTF_8))
                : super.getResourceAsStream(resource);
          }
        };
    var warnings = new ListAppender<ILoggingEvent>();
    Logger log = (Logger) LoggerFactory.getLogger(BeanCode.class);
    warnings.start();
    log.addAppender(warnings);
    try {
      assertStarts(with().withClassLoader(encrypted).withBean(encrypted.loadClass(name)));
    } finally {
      log.detachAppender(warnings);
    }
    assertThat(warnings.list)
        .singleElement()
        .asString()
        .contains("Cannot read the class file of " + name);
  }

  private static ApplicationContextRunner allowing(String names, Class<?> bean) {
    return with().withBean(bean).withPropertyValues("distributed-lock.allow-self-calls=" + names);
  }

  private static ApplicationContextRunner withInitMethod(String name) {
    return with().withBean(Starting.class, Starting::new, bean -> bean.setInitMethodName(name));
  }

  private static Stream<Class<?>> beansIn(Class<?> holder) {
    return Stream.of(holder.getClasses()).filter(type -> !Modifier.isAbstract(type.getModifiers()));
  }
}
