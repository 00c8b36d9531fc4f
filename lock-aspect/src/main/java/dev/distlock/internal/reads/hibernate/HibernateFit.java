package dev.distlock.internal.reads.hibernate;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.Version;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.util.ClassUtils;

/**
 * Finds out whether the application's Hibernate has each method that this package calls. Its SPI
 * changes even between minor versions, and the JVM links a call only when that first runs, which
 * here would be in the middle of a flush.
 */
final class HibernateFit {

  private static volatile boolean fits;

  private record Call(
      int opcode, String owner, String name, String descriptor, boolean onInterface) {}

  private HibernateFit() {}

  /** Throws if the checks cannot run on this Hibernate. */
  static void require() {
    if (fits) {
      return;
    }
    try {
      for (Class<?> host :
          List.of(
              HibernateLibrary.class,
              UpdateCheck.class,
              Marks.class,
              ChangedNumber.class,
              StoredRow.class,
              RowLocks.class)) {
        for (Class<?> type : host.getNestMembers()) {
          for (Call call : callsIn(type)) {
            link(call);
          }
        }
      }
      UpdateCheck.sessionGetter();
      fits = true;
    } catch (ReflectiveOperationException | LinkageError | RuntimeException | IOException e) {
      throw new IllegalStateException(
          ("The lock's checks against stale reads do not fit Hibernate %s (%s). Upgrade distlock, or"
                  + " set distributed-lock.fresh-reads=false")
              .formatted(Version.getVersionString(), e),
          e);
    }
  }

  /** Returns the calls into Hibernate. A native image has no class files, and is linked already. */
  private static List<Call> callsIn(Class<?> type) throws IOException {
    List<Call> calls = new ArrayList<>();
    MethodVisitor collector =
        new MethodVisitor(SpringAsmInfo.ASM_VERSION) {
          @Override
          public void visitMethodInsn(
              int opcode, String owner, String name, String descriptor, boolean onInterface) {
            if (owner.startsWith("org/hibernate/")) {
              calls.add(new Call(opcode, owner, name, descriptor, onInterface));
            }
          }
        };
    ClassVisitor methods =
        new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            return collector;
          }
        };
    try (InputStream code = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
      if (code != null) {
        new ClassReader(code).accept(methods, ClassReader.SKIP_DEBUG);
      }
    }
    return calls;
  }

  private static void link(Call call) throws ReflectiveOperationException {
    ClassLoader loader = HibernateFit.class.getClassLoader();
    Class<?> owner = Class.forName(call.owner().replace('/', '.'), false, loader);
    MethodType type = MethodType.fromMethodDescriptorString(call.descriptor(), loader);
    if (owner.isInterface() != call.onInterface()) {
      throw new IncompatibleClassChangeError(owner + " was compiled as another kind of type");
    }
    switch (call.opcode()) {
      case Opcodes.INVOKESTATIC -> MethodHandles.lookup().findStatic(owner, call.name(), type);
      case Opcodes.INVOKESPECIAL -> MethodHandles.lookup().findConstructor(owner, type);
      default -> MethodHandles.lookup().findVirtual(owner, call.name(), type);
    }
  }
}
