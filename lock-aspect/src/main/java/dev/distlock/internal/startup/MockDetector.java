package dev.distlock.internal.startup;

import java.lang.reflect.Method;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Recognises a mock that a user's test has put in a locked bean's place. Spring never proxies
 * those, and they have no work to protect.
 */
final class MockDetector {

  private static final String MOCKITO = "org.mockito.Mockito";
  private static final ClassLoader LOADER = MockDetector.class.getClassLoader();
  private static final boolean PRESENT = ClassUtils.isPresent(MOCKITO, LOADER);

  private MockDetector() {}

  static boolean isMock(Object bean) {
    if (!PRESENT) {
      return false;
    }
    Class<?> mockito = ClassUtils.resolveClassName(MOCKITO, LOADER);
    Method details = ClassUtils.getMethod(mockito, "mockingDetails", Object.class);
    Method isMock = ClassUtils.getMethod(details.getReturnType(), "isMock");
    return Boolean.TRUE.equals(
        ReflectionUtils.invokeMethod(isMock, ReflectionUtils.invokeMethod(details, null, bean)));
  }
}
