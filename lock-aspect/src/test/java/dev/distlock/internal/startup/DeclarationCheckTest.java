package dev.distlock.internal.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.distlock.DistributedLock;
import dev.distlock.internal.aspect.LockAdvisor;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.DeclarationMistake;
import dev.distlock.internal.declaration.Declarations;
import jakarta.annotation.PostConstruct;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.reflect.MethodSignature;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AliasFor;
import org.springframework.util.ObjectUtils;

/** Every placement of the annotation either reaches the aspect or stops start-up. */
@SuppressWarnings("unused") // Some methods exist only to be refused.
class DeclarationCheckTest {

  /** Answers a locked call with its key, in place of the method's result. */
  @Aspect
  record KeyEcho(Declarations declarations) {
    @Around("execution(* *(..))")
    Object echo(ProceedingJoinPoint call) throws Throwable {
      Method method = ((MethodSignature) call.getSignature()).getMethod();
      Declaration lock = declarations.find(method, AopUtils.getTargetClass(call.getTarget()));
      return lock == null ? call.proceed() : lock.keys(call.getTarget(), call.getArgs()).get(0);
    }
  }

  static class Echoing {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockAdvisor advisor(Declarations declarations) {
      return new LockAdvisor(new KeyEcho(declarations), declarations.pointcut(), () -> 0);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Declarations declarations(ConfigurableListableBeanFactory beans) {
      return new Declarations(beans);
    }

    @Bean
    static DeclarationCheck check(
        Declarations declarations, ConfigurableListableBeanFactory beans) {
      return new DeclarationCheck(declarations, beans, KeyEcho.class, List::of);
    }
  }

  private final ApplicationContextRunner application =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class))
          .withUserConfiguration(Echoing.class);

  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock
  @interface Composed {
    @AliasFor(annotation = DistributedLock.class, attribute = "key")
    String value() default "'k:' + #id";
  }

  @Retention(RetentionPolicy.RUNTIME)
  @Composed
  @interface Deep {}

  interface Api<T> {
    String run(T id);
  }

  static class Plain implements Api<Long> {
    @Override
    public String run(Long id) {
      return "unlocked";
    }
  }

  static class OnMethod extends Plain {
    @DistributedLock(key = "'k:' + #id")
    @Override
    public String run(Long id) {
      return "";
    }
  }

  static class Inheriting extends OnMethod {}

  public static class BridgedForVisibility extends OnMethod {}

  static class ComposedOnMethod extends Plain {
    @Composed("'k:' + #p0")
    @Override
    public String run(Long id) {
      return "";
    }
  }

  @DistributedLock(key = "'k:' + #id")
  static class OnClass extends Plain {
    @Override
    public String run(Long id) {
      return "";
    }

    String notPublic() {
      return "unlocked";
    }

    @Override
    public String toString() {
      return "unlocked";
    }
  }

  static class SubclassOfOnClass extends OnClass {
    @Override
    public String run(Long id) {
      return "";
    }
  }

  @Composed
  static class ComposedOnClass extends Plain {
    @Override
    public String run(Long id) {
      return "";
    }
  }

  @DistributedLock(key = "'class'")
  static class MethodOverClass extends Plain {
    @Composed
    @Override
    public String run(Long id) {
      return "";
    }
  }

  @Composed
  interface LockedApi {
    String run(Long id);
  }

  static class OnInterface extends Plain implements LockedApi {
    @Override
    public String run(Long id) {
      return "";
    }

    public String notInTheInterface() {
      return "unlocked";
    }
  }

  interface WithDefault extends Api<Long> {
    @Composed
    @Override
    default String run(Long id) {
      return "";
    }
  }

  static class OnDefaultMethod implements WithDefault {}

  static class DeeplyComposed extends Plain {
    @Deep
    @Override
    public String run(Long id) {
      return "";
    }
  }

  static class Overriding extends OnMethod {
    @Override
    public String run(Long id) {
      return "";
    }
  }

  interface LockedMethodApi extends Api<Long> {
    @Composed
    @Override
    String run(Long id);
  }

  static class Implementing implements LockedMethodApi {
    @Override
    public String run(Long id) {
      return "";
    }
  }

  @Composed
  static class InheritsPublic extends Plain {}

  static Stream<Arguments> placementsThatWork() {
    return Stream.of(
            OnMethod.class,
            Inheriting.class,
            BridgedForVisibility.class,
            ComposedOnMethod.class,
            OnClass.class,
            SubclassOfOnClass.class,
            ComposedOnClass.class,
            MethodOverClass.class,
            OnInterface.class,
            DeeplyComposed.class,
            Overriding.class,
            Implementing.class,
            InheritsPublic.class,
            OnDefaultMethod.class)
        .flatMap(type -> Stream.of(arguments(type, true), arguments(type, false)));
  }

  @ParameterizedTest
  @MethodSource("placementsThatWork")
  void callReachesTheAspectThroughEitherKindOfProxy(Class<?> type, boolean subclassProxy) {
    assertLocks(
        application
            .withBean("subject", type)
            .withPropertyValues("spring.aop.proxy-target-class=" + subclassProxy));
  }

  @Test
  void lockOnAClassLeavesOtherMethodsAndOtherBeansAlone() {
    application
        .withBean(OnClass.class)
        .withBean(OnInterface.class)
        .withBean("plain", Plain.class)
        .run(
            context -> {
              assertThat(context.getBean(OnClass.class).notPublic()).isEqualTo("unlocked");
              assertThat(context.getBean(OnClass.class)).hasToString("unlocked");
              assertThat(context.getBean(OnInterface.class).notInTheInterface())
                  .isEqualTo("unlocked");
              assertThat(context.getBean("plain")).isExactlyInstanceOf(Plain.class);
            });
  }

  static class Typo {
    @DistributedLock(key = "#di")
    public void run(long id) {}
  }

  static class Private {
    @DistributedLock
    private void run() {}
  }

  static class Static {
    @DistributedLock
    public static void run() {}
  }

  static class FinalMethod {
    @DistributedLock
    public final void run() {}
  }

  static final class FinalClass {
    @DistributedLock
    public void run() {}
  }

  static class InitMethod {
    @PostConstruct
    @DistributedLock
    public void run() {}
  }

  static class InheritsPrivate extends Private {}

  interface LockedOneWay {
    @Composed
    void run(long id);
  }

  interface LockedAnotherWay {
    @DistributedLock
    void run(long id);
  }

  static class Conflicting implements LockedOneWay, LockedAnotherWay {
    @Override
    public void run(long id) {}
  }

  @DistributedLock(key = "'k'", fallback = "whenBusy")
  static class CoveredFallback {
    public void run() {}

    public void whenBusy() {}
  }

  static Stream<Arguments> placementsThatCannotWork() {
    return Stream.of(
        arguments(Typo.class, "#di, which is not a parameter"),
        arguments(Private.class, "is private"),
        arguments(InheritsPrivate.class, "is private"),
        arguments(InitMethod.class, "init and destroy methods"),
        arguments(Static.class, "is static"),
        arguments(FinalMethod.class, "method is final"),
        arguments(FinalClass.class, "class is final"),
        arguments(
            Conflicting.class,
            "conflicting locks, from @DistributedLock in %s and @Composed in %s."
                .formatted(LockedAnotherWay.class.getName(), LockedOneWay.class.getName())),
        arguments(CoveredFallback.class, "protected or package-private"));
  }

  @ParameterizedTest
  @MethodSource("placementsThatCannotWork")
  void startUpStopsWhetherTheBeanIsEagerLazyOrAPrototype(Class<?> type, String cause) {
    String method = type.getName() + ".run(";
    assertRefused(application.withBean("subject", type), method, cause);
    assertRefused(
        application.withBean("subject", type, () -> null, bean -> bean.setLazyInit(true)),
        method,
        cause);
    assertRefused(
        application.withBean("subject", type, () -> null, bean -> bean.setScope("prototype")),
        method,
        cause);
  }

  static class HiddenType {
    @Bean
    @Lazy
    Object subject() {
      return new Private();
    }
  }

  @Test
  void lazyBeanOfUnknownClassIsRefusedWhenItIsCreated() {
    application
        .withUserConfiguration(HiddenType.class)
        .run(
            context ->
                assertThatThrownBy(() -> context.getBean("subject"))
                    .hasRootCauseInstanceOf(DeclarationMistake.class));
  }

  @Test
  void abstractDefinitionDoesNotStopStartUp() {
    Applications.assertStarts(
        application.withBean(
            "template",
            Private.class,
            () -> null,
            bean -> ((AbstractBeanDefinition) bean).setAbstract(true)));
  }

  static class EagerProcessor implements BeanPostProcessor, Ordered {
    EagerProcessor(OnMethod tooEarly) {}

    @Override
    public int getOrder() {
      return 0;
    }
  }

  @Test
  void beanCreatedBeforeProxiesExistStopsStartUp() {
    assertRefused(
        application.withBean("subject", OnMethod.class).withBean(EagerProcessor.class),
        "no locking proxy");
  }

  @Test
  void objectRegisteredReadyMadeStopsStartUpUnlessItIsAMock() {
    assertRefused(withSingleton(new OnMethod()), "no locking proxy");
    withSingleton(Mockito.mock(OnMethod.class)).run(context -> assertThat(context).hasNotFailed());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void switchingAspectsOffStopsStartUp(boolean lazy) {
    assertRefused(
        application
            .withPropertyValues("spring.aop.auto=false")
            .withBean("subject", OnMethod.class, OnMethod::new, bean -> bean.setLazyInit(lazy)),
        "Remove spring.aop.auto=false");
  }

  @Test
  void mockNeedsNoAspects() {
    application
        .withPropertyValues("spring.aop.auto=false")
        .withBean("subject", OnMethod.class, () -> Mockito.mock(OnMethod.class))
        .run(context -> assertThat(context).hasNotFailed());
  }

  static class OutsideItsInterface extends Plain {
    @DistributedLock
    public void other() {}
  }

  @Test
  void methodThatAnInterfaceProxyHidesStopsStartUp() {
    assertRefused(
        application
            .withPropertyValues("spring.aop.proxy-target-class=false")
            .withBean("subject", OutsideItsInterface.class),
        "none of its interfaces has this method");
  }

  static class Circular extends OnMethod {
    @Autowired Circular self;
  }

  static class ScopedBean {
    @Bean
    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    OnMethod subject() {
      return new OnMethod();
    }
  }

  @Test
  void circularAndScopedBeansAreLocked() {
    assertLocks(application.withAllowCircularReferences(true).withBean("subject", Circular.class));
    assertLocks(application.withUserConfiguration(ScopedBean.class));
  }

  /**
   * Like a Spring Data repository: an annotated interface, on a proxy around an unrelated class.
   */
  static class Repository implements FactoryBean<LockedMethodApi> {
    @Override
    public LockedMethodApi getObject() {
      ProxyFactory factory =
          new ProxyFactory(LockedMethodApi.class, (MethodInterceptor) call -> "unlocked");
      factory.setTarget(new Object());
      return (LockedMethodApi) factory.getProxy();
    }

    @Override
    public Class<?> getObjectType() {
      return LockedMethodApi.class;
    }
  }

  @Test
  void interfaceThatOnlyAProxyImplementsIsLocked() {
    application
        .withBean("subject", Repository.class)
        .run(
            context -> assertThat(context.getBean(LockedMethodApi.class).run(7L)).isEqualTo("k:7"));
  }

  private ApplicationContextRunner withSingleton(Object bean) {
    return application.withInitializer(
        context -> context.getBeanFactory().registerSingleton("subject", bean));
  }

  @SuppressWarnings("unchecked")
  private static void assertLocks(ApplicationContextRunner application) {
    application.run(
        context -> assertThat(context.getBean("subject", Api.class).run(7L)).isEqualTo("k:7"));
  }

  private static void assertRefused(ApplicationContextRunner application, String... message) {
    Applications.assertRefused(
        application, ObjectUtils.addObjectToArray(message, "of bean 'subject'"));
  }
}
