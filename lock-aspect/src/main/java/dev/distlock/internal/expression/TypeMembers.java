package dev.distlock.internal.expression;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.support.ReflectivePropertyAccessor;

/** Finds getters and fields by SpEL's own rules, which its accessor keeps protected. */
final class TypeMembers extends ReflectivePropertyAccessor {

  private TypeMembers() {}

  /** Returns whether every value of the type has exactly the type's members. */
  static boolean areAllKnown(Class<?> type) {
    // SpEL adds an array's length, and the static members of the class that a Class stands for.
    return Modifier.isFinal(type.getModifiers()) && !type.isArray() && type != Class.class;
  }

  /** Returns the declared type of the property, or null if the type has no such property. */
  static @Nullable Class<?> propertyType(Class<?> type, String name) {
    Method getter = new TypeMembers().findGetterForProperty(name, type, false);
    if (getter != null) {
      return getter.getReturnType();
    }
    Field field = new TypeMembers().findField(name, type, false);
    return field == null ? null : field.getType();
  }

  static boolean hasMethod(Class<?> type, String name) {
    return Arrays.stream(type.getMethods()).anyMatch(method -> method.getName().equals(name));
  }
}
