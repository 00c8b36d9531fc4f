package dev.distlock.internal.startup.selfcall;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A method or field, as a class file names it.
 *
 * @param className with dots, as {@link Class#getName} gives it
 * @param descriptor the type in the JVM's notation, such as {@code (JLjava/lang/String;)V}
 */
record Member(String className, String name, String descriptor) {

  /** The descriptor of {@code Object}. */
  static final String OBJECT = "Ljava/lang/Object;";

  private static final Pattern TYPE = Pattern.compile("\\[*(?:L[^;]+;|\\w)");

  static Member of(Method method) {
    MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
    return new Member(
        method.getDeclaringClass().getName(), method.getName(), type.toMethodDescriptorString());
  }

  /** Returns what identifies the member within a class and its subclasses. */
  Signature signature() {
    return new Signature(name, descriptor);
  }

  boolean isConstructor() {
    return name.equals("<init>");
  }

  boolean returnsItsOwnClass() {
    return descriptor.endsWith(")L" + className.replace('.', '/') + ";");
  }

  /** Matches a text such as {@code java/util/List.add(Ljava/lang/Object;)Z}. */
  boolean matches(Pattern methods) {
    return methods.matcher(className.replace('.', '/') + "." + name + descriptor).matches();
  }

  /** Returns the type in each slot of a method's parameters, where a long or double takes two. */
  List<String> parameterSlots() {
    return slotsOf(parameterTypes());
  }

  /** Returns the slot of an instance method's parameter. Slot 0 has {@code this}. */
  int slotOf(int parameter) {
    return 1 + slotsOf(parameterTypes().subList(0, parameter)).size();
  }

  private List<String> parameterTypes() {
    String parameters = descriptor.substring(1, descriptor.indexOf(')'));
    return TYPE.matcher(parameters).results().map(MatchResult::group).toList();
  }

  private static List<String> slotsOf(List<String> types) {
    List<String> slots = new ArrayList<>();
    for (String type : types) {
      boolean wide = type.equals("J") || type.equals("D");
      slots.addAll(Collections.nCopies(wide ? 2 : 1, type));
    }
    return slots;
  }

  /** A member's name and type, without its class. */
  record Signature(String name, String descriptor) {}
}
