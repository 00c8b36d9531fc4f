package dev.distlock.interleavings;

import dev.distlock.DistributedLock;
import dev.distlock.LockOptions;
import dev.distlock.internal.aspect.DistributedLockAspect;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.CancelledCalls;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.ReadGuard;
import dev.distlock.internal.call.RequestFactory;
import dev.distlock.internal.call.Transactions;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.lifecycle.ThreadlessRuntime;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.aspectj.MethodInvocationProceedingJoinPoint;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import reactor.core.publisher.Flux;

/** Adds the real aspect and calls to the scene. They all lock the key "a". */
public abstract class CallRace extends EngineRace {

  private static final DefaultListableBeanFactory NO_BEANS = new DefaultListableBeanFactory();
  private static final Declarations DECLARATIONS = new Declarations(NO_BEANS);
  private static final LockOptions DEFAULTS =
      LockOptions.defaults()
          .withWaitTime(PATIENTLY)
          .withLeaseTime(Duration.ofSeconds(30))
          .withMaxHoldTime(Duration.ZERO)
          .withFreshReads(false);

  final CallStack stack = new CallStack();

  private final RequestFactory requests = new RequestFactory(null, DEFAULTS);
  private final CallFactory calls =
      new CallFactory(
          ThreadlessRuntime.of(clock, store, engine),
          requests,
          stack,
          new CancelledCalls(),
          () -> Transactions.NONE,
          new LockObserver(NO_BEANS.getBeanProvider(ObservationRegistry.class)),
          ReadGuard.NONE,
          null);

  public interface Jobs {
    void run(Runnable body);

    Flux<String> publish(Flux<String> body);
  }

  public static class LockedJobs implements Jobs {
    @Override
    @DistributedLock(key = "'a'")
    public void run(Runnable body) {
      body.run();
    }

    @Override
    @DistributedLock(key = "'a'")
    public Flux<String> publish(Flux<String> body) {
      return body;
    }
  }

  /** Applies the aspect without matching its pointcut, which would take longer than a schedule. */
  Jobs lockedJobs() {
    DistributedLockAspect aspect = new DistributedLockAspect(DECLARATIONS, () -> calls);
    MethodInterceptor lock =
        invocation ->
            aspect.lock(
                new MethodInvocationProceedingJoinPoint((ProxyMethodInvocation) invocation));
    ProxyFactory proxy = new ProxyFactory(new LockedJobs());
    proxy.addAdvice(ExposeInvocationInterceptor.INSTANCE);
    proxy.addAdvice(lock);
    return (Jobs) proxy.getProxy(getClass().getClassLoader());
  }

  LockedCall failFastCall() {
    LockOptions failFast = DEFAULTS.withWaitTime(Duration.ZERO);
    return calls.create(
        Holder.ofHandle(), List.of(requests.of(requests.named(List.of("a")), failFast)));
  }
}
