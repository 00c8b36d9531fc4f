package dev.distlock.internal.aspect;

import static java.util.Objects.requireNonNull;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.ResultKind;
import dev.distlock.internal.reactive.Coroutines;
import dev.distlock.internal.reactive.LockedPublisher;
import dev.distlock.internal.reactive.ReactorHooks;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.ReflectionUtils;

/**
 * Tells each call when and how its body ended, which the aspect cannot see through
 * {@code @Transactional}. No order sorts after that advice, so this one is appended to each proxy.
 */
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
public final class BodyWatch
    implements SmartInstantiationAwareBeanPostProcessor, Ordered, DisposableBean {

  private final CallStack stack;
  private final Declarations declarations;
  private final PointcutAdvisor advisor;
  private final AtomicBoolean hooked = new AtomicBoolean();

  public BodyWatch(CallStack stack, Declarations declarations) {
    this.stack = stack;
    this.declarations = declarations;
    advisor = new DefaultPointcutAdvisor(declarations.pointcut(), (MethodInterceptor) this::watch);
  }

  private @Nullable Object watch(MethodInvocation body) throws Throwable {
    ResultKind kind = kindOf(body);
    if (kind.isCoroutine()) {
      return Coroutines.watched(body, kind);
    }
    if (kind == ResultKind.MONO || kind == ResultKind.FLUX) {
      Object publisher = body.proceed();
      return publisher == null ? null : LockedPublisher.watched(publisher);
    }
    LockedCall call = stack.ofInnermostMethod();
    if (call == null) {
      return body.proceed();
    }
    // A retry inside the lock must not start the body again once the lock is lost.
    call.refuseIfLost();
    call.losses.bodyBegan();
    call.wrapsOnlyATransaction = isActualTransactionActive() && onlyATransactionIsBetween(body);
    try {
      Object result = body.proceed();
      if (!goesOn(result)) {
        call.bodyEnded(null);
      }
      return result;
    } catch (Throwable thrown) {
      call.bodyEnded(thrown);
      throw thrown;
    }
  }

  /** Asks the proxy as it is now, since advice may have been added after this was. */
  private boolean onlyATransactionIsBetween(MethodInvocation body) {
    Advisor[] chain = ((Advised) ((ProxyMethodInvocation) body).getProxy()).getAdvisors();
    int here = Arrays.asList(chain).indexOf(advisor);
    return here >= 2
        && chain[here - 2] instanceof LockAdvisor
        && chain[here - 1].getAdvice().getClass() == TransactionInterceptor.class;
  }

  private ResultKind kindOf(MethodInvocation body) {
    Class<?> target = requireNonNull(body.getThis()).getClass();
    Declaration declaration = declarations.find(body.getMethod(), target);
    return declaration == null ? ResultKind.VALUE : declaration.resultKind();
  }

  private static boolean goesOn(@Nullable Object result) {
    // A minimal stage is a CompletableFuture that refuses isDone().
    Object work =
        result instanceof CompletableFuture<?> stage ? stage.toCompletableFuture() : result;
    return work instanceof Future<?> future ? !future.isDone() : work instanceof CompletionStage;
  }

  @Override
  public Object getEarlyBeanReference(Object bean, String name) {
    return postProcessAfterInitialization(bean, name);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof Advised proxy
        && proxy.indexOf(advisor) < 0
        && Arrays.stream(proxy.getAdvisors()).anyMatch(LockAdvisor.class::isInstance)) {
      if (!proxy.isFrozen()) {
        proxy.addAdvisor(advisor);
      }
      // Ahead of the first call, whose arguments may be publishers. Other applications get no hook.
      if (locksPublishers(AopUtils.getTargetClass(bean)) && !hooked.getAndSet(true)) {
        ReactorHooks.install();
      }
    }
    return bean;
  }

  private boolean locksPublishers(Class<?> type) {
    return Arrays.stream(ReflectionUtils.getAllDeclaredMethods(type))
        .filter(method -> advisor.getPointcut().getMethodMatcher().matches(method, type))
        .map(method -> declarations.find(method, type))
        .anyMatch(lock -> lock != null && lock.resultKind().isSubscribed());
  }

  @Override
  public void destroy() {
    if (hooked.getAndSet(false)) {
      ReactorHooks.remove();
    }
  }

  /** Straight after the proxy is made, before another can wrap it. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE + 1;
  }
}
