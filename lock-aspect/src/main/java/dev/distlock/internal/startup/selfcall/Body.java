package dev.distlock.internal.startup.selfcall;

import static org.aspectj.apache.bcel.Constants.ACC_BRIDGE;
import static org.aspectj.apache.bcel.Constants.ACC_SYNTHETIC;

import java.util.List;
import org.aspectj.apache.bcel.classfile.JavaClass;
import org.aspectj.apache.bcel.classfile.LineNumberTable;
import org.aspectj.apache.bcel.classfile.Method;
import org.jspecify.annotations.Nullable;

/** A method that has code, and the calls, stores and returns in that code. */
record Body(JavaClass owner, Method method, List<Step> steps) {

  String signature() {
    return method.getName() + method.getSignature();
  }

  /** Returns whether the method has any of the access flags. */
  boolean is(int flags) {
    return (method.getModifiers() & flags) != 0;
  }

  boolean isConstructor() {
    return method.getName().equals("<init>");
  }

  /**
   * Returns where the author would look for a step, or null if only a compiler wrote it. Generated
   * code goes under the name of {@code from}, the call that led to it.
   */
  @Nullable StackTraceElement place(Step step, @Nullable StackTraceElement from) {
    String file = owner.getSourceFileName();
    LineNumberTable lines = method.getLineNumberTable();
    int line = lines == null ? -1 : lines.getSourceLine(step.position());
    // Not every compiler marks its lambdas as synthetic, but all put a $ in their names.
    boolean unnamed = method.getName().contains("$") || owner.getClassName().matches(".*\\$\\d+");
    if (!is(ACC_SYNTHETIC | ACC_BRIDGE) && (from == null || !unnamed)) {
      return new StackTraceElement(owner.getClassName(), method.getName(), file, line);
    }
    return from == null || is(ACC_BRIDGE)
        ? from
        : new StackTraceElement(from.getClassName(), from.getMethodName(), file, line);
  }
}
