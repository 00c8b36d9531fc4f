package dev.distlock.internal.startup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLock;
import dev.distlock.internal.declaration.DeclarationMistake;
import java.util.ArrayList;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;

/** One failed start-up reports every mistake that can be found without creating a bean. */
@SuppressWarnings("unused") // Some methods exist only to be refused.
class AllMistakesTest {

  static class Orders {
    @DistributedLock(key = "#ordrId", condition = "#urgent", waitTime = "5", leaseTime = "soon")
    @DistributedLock(key = "#customer")
    public void pay(long orderId) {}

    @DistributedLock(key = "#sku")
    private void reserve() {}
  }

  static class Typo {
    @DistributedLock(key = "#di")
    public void run(long id) {}
  }

  static class SelfCalling {
    public void first() {
      locked();
    }

    public void second() {
      locked();
    }

    @DistributedLock
    public void locked() {}
  }

  static class Valid {
    @DistributedLock(key = "'k:' + #id")
    public void run(long id) {}
  }

  static class ValidFactory implements FactoryBean<Valid> {
    @Override
    public Valid getObject() {
      return new Valid();
    }

    @Override
    public Class<?> getObjectType() {
      return Valid.class;
    }
  }

  @Test
  void everyAttributeMethodAndBeanIsReportedOnce() {
    DeclarationMistake report =
        reportOf(Applications.with(Valid.class, Orders.class, Typo.class, SelfCalling.class));

    assertThat(report.description().lines())
        .satisfiesExactly(
            line -> assertThat(line).startsWith("1. ").contains("Orders.pay(long)", "waitTime"),
            line -> assertThat(line).contains("leaseTime"),
            line -> assertThat(line).contains("#ordrId"),
            line -> assertThat(line).contains("#urgent"),
            line -> assertThat(line).contains("#customer"),
            line -> assertThat(line).contains("Orders.reserve()", "is private"),
            line -> assertThat(line).contains("Orders.reserve()", "#sku"),
            line -> assertThat(line).startsWith("8. ").contains("Typo.run(long)", "#di"),
            line -> assertThat(line).contains("SelfCalling.first"),
            line -> assertThat(line).contains("SelfCalling.second"))
        .allMatch(line -> line.contains(" of bean '"));
    assertThat(report.action().lines()).hasSize(10).contains("8. Use one of its parameters: #id.");
  }

  @Test
  void noBeanIsCreatedAfterTheFirstMistake() {
    List<Object> created = new ArrayList<>();
    ApplicationContextRunner application =
        Applications.with()
            .withBean("typo", Typo.class)
            .withBean("valid", Valid.class, () -> noted(new Valid(), created))
            .withBean("factory", ValidFactory.class, () -> noted(new ValidFactory(), created))
            .withBean("orders", Orders.class, () -> noted(new Orders(), created))
            .withBean("self", SelfCalling.class, () -> noted(new SelfCalling(), created));

    assertThat(reportOf(application)).hasMessageContainingAll("'typo'", "'orders'", "'self'");
    assertThat(created).isEmpty();
  }

  @Test
  void loneMistakeIsNotNumberedThoughTwoBeansHaveIt() {
    ApplicationContextRunner application =
        Applications.with(Valid.class).withBean("a", Typo.class).withBean("b", Typo.class);

    assertThat(reportOf(application).getMessage())
        .startsWith("@DistributedLock on ")
        .containsOnlyOnce("Typo.run");
  }

  @Test
  void causeThatManyMethodsShareIsGivenOnce() {
    ApplicationContextRunner application =
        Applications.with(Valid.class, Another.class).withPropertyValues("spring.aop.auto=false");

    assertThat(reportOf(application).getMessage())
        .contains("Valid.run", "Another.run")
        .containsOnlyOnce("switched off");
  }

  static class Another extends Valid {}

  static class CallerWithATypo {
    @DistributedLock(key = "'k'", waitTime = "5")
    public void outer() {
      inner();
    }

    @DistributedLock(key = "'k'")
    public void inner() {}
  }

  @Test
  void callerWithAnInvalidLockIsNotAlsoBlamedForItsSelfCall() {
    assertThat(reportOf(Applications.with(CallerWithATypo.class)))
        .hasMessageContaining("waitTime")
        .hasMessageNotContaining("through this");
  }

  static class Circular extends Typo {
    @Autowired Circular self;
  }

  interface Stocks {
    @DistributedLock(key = "#sk")
    void take(String sku);
  }

  static class StocksFactory implements FactoryBean<Stocks> {
    @Override
    public Stocks getObject() {
      return ProxyFactory.getProxy(Stocks.class, (MethodInterceptor) call -> null);
    }

    @Override
    public Class<?> getObjectType() {
      return Stocks.class;
    }
  }

  record Shop(Stocks stocks) {}

  @Test
  void mistakeThatIsFoundWhileSpringMakesAProxyBringsTheOthersToo() {
    ApplicationContextRunner circular =
        Applications.with(Circular.class, Orders.class).withAllowCircularReferences(true);
    ApplicationContextRunner repository =
        Applications.with(Shop.class, StocksFactory.class, Orders.class);

    assertThat(reportOf(circular).description())
        .contains("#ordrId")
        .containsOnlyOnce("Circular.run(long)");
    assertThat(reportOf(repository).description())
        .contains("#ordrId")
        .containsOnlyOnce("Stocks.take(String)");
  }

  @Test
  void lazyBeansAreReportedTogether() {
    ApplicationContextRunner application =
        Applications.with()
            .withBean("typo", Typo.class, Typo::new, bean -> bean.setLazyInit(true))
            .withBean("orders", Orders.class, Orders::new, bean -> bean.setLazyInit(true));

    assertThat(reportOf(application)).hasMessageContainingAll("'typo'", "'orders'");
  }

  private static <T> T noted(T bean, List<Object> created) {
    created.add(bean);
    return bean;
  }

  private static DeclarationMistake reportOf(ApplicationContextRunner application) {
    List<Throwable> causes = new ArrayList<>();
    application.run(
        context -> {
          assertThat(context).hasFailed();
          causes.add(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()));
        });
    assertThat(causes.get(0)).isInstanceOf(DeclarationMistake.class).hasNoSuppressedExceptions();
    return (DeclarationMistake) causes.get(0);
  }
}
