package dev.distlock.internal.aspect;

import dev.distlock.LockBusyException;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.Refusal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** A declaration, applied to one invocation. */
record Call(Declaration declaration, ProxyMethodInvocation invocation, Object target) {

  boolean applies() {
    return declaration.applies(target, invocation.getArguments());
  }

  List<String> keys() {
    return declaration.keys(target, invocation.getArguments());
  }

  boolean canReturn(Class<?> type) {
    return invocation.getMethod().getReturnType().isAssignableFrom(type);
  }

  /** Proceeds on any thread, any number of times. Inner aspects need the invocation exposed. */
  @Nullable Object proceedLater() throws Throwable {
    return ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone());
  }

  /** Returns the result of a skip or a fallback, or throws. */
  @Nullable Object refused(Refusal refusal) throws Throwable {
    if (!refusal.isBusy() || !declaration.answersBusy()) {
      throw refusal.toException();
    }
    return declaration.whenBusy(
        target,
        invocation.getProxy(),
        invocation.getArguments(),
        () -> (LockBusyException) refusal.toException());
  }
}
