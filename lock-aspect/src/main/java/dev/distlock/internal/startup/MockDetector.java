package dev.distlock.internal.startup;

import java.lang.reflect.Method;

/**
 * Recognises a mock that a user's test has put in a locked bean's place. Spring never proxies
 * those, and they have no work to protect.
 */
final class MockDetector {

  private MockDetector() {}

  static boolean isMock(Object bean) {
    try {
      Method details =
          Class.forName("org.mockito.Mockito").getMethod("mockingDetails", Object.class);
      return (boolean)
          details.getReturnType().getMethod("isMock").invoke(details.invoke(null, bean));
    } catch (ReflectiveOperationException noMockito) {
      return false;
    }
  }
}
