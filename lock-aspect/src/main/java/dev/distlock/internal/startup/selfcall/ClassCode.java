package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.startup.selfcall.MethodFlow.Step;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;

/** One class file's supertypes and method bodies. Names are the JVM's, with slashes. */
final class ClassCode extends ClassVisitor {

  /** A method that has a body. Its signature is its name and descriptor. */
  record Body(ClassCode owner, int access, String name, String signature, MethodFlow flow) {

    /** Returns whether the method has any of the access flags. */
    boolean is(int flags) {
      return (access & flags) != 0;
    }

    /**
     * Returns whether all it does is call the Kotlin function of its name with default arguments.
     */
    boolean onlyFillsInDefaults() {
      List<Step> calls =
          flow.steps.stream().filter(step -> step.opcode() != Opcodes.ARETURN).toList();
      return calls.size() == 1 && calls.get(0).member().startsWith(name + "$default(");
    }
  }

  private static final String COROUTINES = "kotlin/coroutines/jvm/internal/";

  final String name;
  final List<String> supertypes = new ArrayList<>();
  final Map<String, Body> bodies = new LinkedHashMap<>();
  boolean isInterface;
  @Nullable String sourceFile;

  ClassCode(String name) {
    super(SpringAsmInfo.ASM_VERSION);
    this.name = name;
  }

  void read(ClassReader file) {
    isInterface = (file.getAccess() & Opcodes.ACC_INTERFACE) != 0;
    supertypes.addAll(List.of(file.getInterfaces()));
    supertypes.add(file.getSuperName());
    file.accept(this, ClassReader.SKIP_FRAMES);
  }

  @Override
  public void visitSource(@Nullable String file, @Nullable String debug) {
    sourceFile = file;
  }

  @Override
  public @Nullable MethodVisitor visitMethod(
      int access,
      String name,
      String descriptor,
      @Nullable String generics,
      String @Nullable [] exceptions) {
    if ((access & (Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE)) != 0 || onlyResumes(name)) {
      return null;
    }
    MethodFlow flow = new MethodFlow(descriptor, (access & Opcodes.ACC_STATIC) == 0);
    bodies.put(name + descriptor, new Body(this, access, name, name + descriptor, flow));
    return flow;
  }

  /**
   * Returns whether Kotlin wrote the method only to enter a suspend function or lambda again. That
   * code is read once, from its start.
   */
  private boolean onlyResumes(String method) {
    return switch (method) {
      case "invokeSuspend" -> supertypes.contains(COROUTINES + "ContinuationImpl");
      case "create", "invoke" -> supertypes.contains(COROUTINES + "SuspendLambda");
      default -> false;
    };
  }
}
