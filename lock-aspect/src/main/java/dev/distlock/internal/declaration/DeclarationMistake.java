package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.internal.Text;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.springframework.util.ClassUtils;

/**
 * A {@link DistributedLock} cannot work as written. The code that finds the mistake gives its cause
 * and fix, and its callers add the method and the bean.
 */
public final class DeclarationMistake extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String problem;
  private final String fix;
  private String place = "a method";

  public DeclarationMistake(String problem, String fix) {
    this.problem = problem;
    this.fix = fix;
  }

  /** Names the method in the message, and returns this exception. */
  public DeclarationMistake on(Method method, Class<?> targetClass) {
    Class<?> type =
        Proxy.isProxyClass(targetClass)
            ? method.getDeclaringClass()
            : ClassUtils.getUserClass(targetClass);
    place =
        Arrays.stream(method.getParameterTypes())
            .map(Class::getSimpleName)
            .collect(Collectors.joining(", ", type.getName() + "." + method.getName() + "(", ")"));
    return this;
  }

  /** Names the bean after the method, and returns this exception. */
  public DeclarationMistake inBean(String beanName) {
    place += " of bean " + Text.quote(beanName);
    return this;
  }

  public String description() {
    return "@DistributedLock on " + place + " cannot work: " + problem + ".";
  }

  public String action() {
    return fix + ".";
  }

  @Override
  public String getMessage() {
    return description() + " " + action();
  }
}
