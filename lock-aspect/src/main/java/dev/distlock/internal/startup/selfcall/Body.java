package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.startup.selfcall.Member.Signature;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A method that has code, and the steps of that code. */
record Body(Member method, Set<Trait> traits, String sourceFile, List<Step> steps) {

  enum Trait {
    PRIVATE,
    PROTECTED,
    STATIC,
    FINAL,
    SYNTHETIC,
    BRIDGE,
    IN_INTERFACE
  }

  private static final Pattern ANONYMOUS_CLASS = Pattern.compile(".*\\$\\d+");

  Body {
    traits = Set.copyOf(traits);
    steps = List.copyOf(steps);
  }

  boolean is(Trait trait) {
    return traits.contains(trait);
  }

  String name() {
    return method.name();
  }

  String className() {
    return method.className();
  }

  Signature signature() {
    return method.signature();
  }

  boolean isConstructor() {
    return method.isConstructor();
  }

  /**
   * Returns where the author would look for a step, or null if only a compiler wrote it. A lambda
   * or an anonymous class goes under the name of the method around it.
   *
   * @param from the call that led to this body, or null if the search began here
   */
  @Nullable StackTraceElement placeOf(Step step, @Nullable StackTraceElement from) {
    if (is(Trait.BRIDGE)) {
      return from;
    }
    // Not every compiler marks its lambdas as synthetic, but all put a $ in their names.
    boolean unnamed = name().contains("$") || ANONYMOUS_CLASS.matcher(className()).matches();
    if (from != null && (unnamed || is(Trait.SYNTHETIC))) {
      return new StackTraceElement(
          from.getClassName(), from.getMethodName(), sourceFile, step.line());
    }
    return is(Trait.SYNTHETIC)
        ? null
        : new StackTraceElement(className(), name(), sourceFile, step.line());
  }
}
