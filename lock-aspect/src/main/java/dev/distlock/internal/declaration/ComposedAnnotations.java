package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import org.springframework.core.annotation.AliasFor;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.util.ClassUtils;

/**
 * Refuses a user's annotation with an attribute that looks as if it set the lock's. Without
 * {@code @AliasFor}, Spring 6 passes such an attribute on by its name and Spring 7 does not, so an
 * upgrade would change the key. Neither passes on an attribute that is called {@code value}.
 */
final class ComposedAnnotations {

  private ComposedAnnotations() {}

  /** Returns the lock with the values that the annotations around it give. */
  static DistributedLock merge(MergedAnnotation<DistributedLock> lock) {
    List<Class<? extends Annotation>> chain = lock.getMetaTypes();
    for (int i = 0; i < chain.size() - 1; i++) {
      for (Method attribute : chain.get(i).getDeclaredMethods()) {
        check(attribute, chain.subList(i + 1, chain.size()));
      }
    }
    return lock.synthesize();
  }

  private static void check(Method attribute, List<Class<? extends Annotation>> towardsLock) {
    String name = attribute.getName();
    AliasFor alias = attribute.getAnnotation(AliasFor.class);
    boolean isValue = name.equals("value");
    boolean ambiguous =
        isValue
            ? alias == null
            : ClassUtils.hasMethod(DistributedLock.class, name)
                && (alias == null || !towardsLock.contains(alias.annotation()));
    if (ambiguous) {
      String framework = isValue ? "Spring" : "Spring Boot 4";
      throw new DeclarationMistake(
          "%s of @%s has no @AliasFor to the lock, so %s ignores it"
              .formatted(name, attribute.getDeclaringClass().getName(), framework),
          ("Put @AliasFor(annotation = DistributedLock.class, attribute = \"%s\") on it, or rename"
                  + " it if it is not meant for the lock")
              .formatted(isValue ? "key" : name));
    }
  }
}
