package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.internal.Text;
import dev.distlock.internal.expression.DeclarationMistake;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.springframework.util.ClassUtils;

/** A {@link DistributedLock} cannot work as written. Names the bean, method, cause and fix. */
public final class InvalidDeclarationException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String place;
  private final DeclarationMistake mistake;

  public InvalidDeclarationException(
      Method method, Class<?> targetClass, DeclarationMistake mistake) {
    this(signature(method, targetClass), mistake);
  }

  private InvalidDeclarationException(String place, DeclarationMistake mistake) {
    super(mistake.getCause());
    this.place = place;
    this.mistake = mistake;
  }

  public InvalidDeclarationException inBean(String beanName) {
    return new InvalidDeclarationException(place + " of bean " + Text.quote(beanName), mistake);
  }

  String description() {
    return "@DistributedLock on " + place + " cannot work: " + mistake.problem() + ".";
  }

  String action() {
    return mistake.fix() + ".";
  }

  @Override
  public String getMessage() {
    return description() + " " + action();
  }

  private static String signature(Method method, Class<?> targetClass) {
    Class<?> owner =
        Proxy.isProxyClass(targetClass)
            ? method.getDeclaringClass()
            : ClassUtils.getUserClass(targetClass);
    return Arrays.stream(method.getParameterTypes())
        .map(Class::getSimpleName)
        .collect(Collectors.joining(", ", owner.getName() + "." + method.getName() + "(", ")"));
  }
}
