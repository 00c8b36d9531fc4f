package dev.distlock.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * Runs each test on a thread of the common pool, with other tasks queued behind it. The test fails
 * if the library runs one of those on the test's thread.
 */
public final class OnCommonPool implements InvocationInterceptor {

  private static final int QUEUED_TASKS = 200;

  @Override
  public void interceptTestMethod(
      Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
      throws Throwable {
    run(test);
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
      throws Throwable {
    run(test);
  }

  private static void run(Invocation<Void> test) throws Throwable {
    assertThat(ForkJoinPool.getCommonPoolParallelism())
        .as("with less, Java 17 gives each async task a thread of its own")
        .isGreaterThan(1);
    List<Throwable> failures = new CopyOnWriteArrayList<>();
    CountDownLatch ended = new CountDownLatch(1);
    ForkJoinPool.commonPool()
        .execute(
            () -> {
              Thread tester = Thread.currentThread();
              for (int i = 0; i < QUEUED_TASKS; i++) {
                CompletableFuture.runAsync(() -> standBy(tester, ended, failures));
              }
              try {
                test.proceed();
              } catch (Throwable failure) {
                failures.add(failure);
              } finally {
                ended.countDown();
              }
            });
    ended.await();
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
  }

  /** Keeps any other thread of the pool busy, so that the remaining tasks stay queued. */
  private static void standBy(Thread tester, CountDownLatch ended, List<Throwable> failures) {
    if (!Thread.currentThread().equals(tester)) {
      try {
        ended.await();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    } else if (ended.getCount() > 0) {
      failures.add(new AssertionError("Another task ran inside this test"));
    }
  }
}
