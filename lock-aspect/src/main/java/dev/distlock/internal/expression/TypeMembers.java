package dev.distlock.internal.expression;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import org.springframework.expression.spel.support.ReflectivePropertyAccessor;
import org.springframework.util.Assert;

/** Finds a type's members by SpEL's own rules, which its accessor keeps protected. */
final class TypeMembers extends ReflectivePropertyAccessor {

  /** Returns {@code Object} for a property that only a subtype can have. */
  Class<?> typeOfProperty(Class<?> type, String name) {
    Method getter = findGetterForProperty(name, type, false);
    if (getter != null) {
      return getter.getReturnType();
    }
    Field field = findField(name, type, false);
    if (field == null) {
      checkUndeclared(type, "property", name);
    }
    return field == null ? Object.class : field.getType();
  }

  static void checkMethod(Class<?> type, String name) {
    if (Arrays.stream(type.getMethods()).noneMatch(method -> method.getName().equals(name))) {
      checkUndeclared(type, "method", name + "()");
    }
  }

  /** Refuses the member if every value of the type has exactly the type's members. */
  private static void checkUndeclared(Class<?> type, String kind, String name) {
    Assert.isTrue(
        type != ExpressionRoot.class,
        "It has the bare word %s. %s. For a %s of this bean, write target.%s"
            .formatted(name, ExpressionCheck.SPELLING, kind, name));
    // SpEL adds an array's length, and the static members of the class that a Class stands for.
    Assert.isTrue(
        !Modifier.isFinal(type.getModifiers()) || type.isArray() || type == Class.class,
        "It uses the %s %s, which %s does not have. Correct the name, or make that member public"
            .formatted(kind, name, type.getName()));
  }
}
