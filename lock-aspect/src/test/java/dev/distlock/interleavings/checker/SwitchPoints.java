package dev.distlock.interleavings.checker;

import static org.springframework.asm.Opcodes.ACC_STATIC;
import static org.springframework.asm.Opcodes.ACC_SYNCHRONIZED;
import static org.springframework.asm.Opcodes.ALOAD;
import static org.springframework.asm.Opcodes.ATHROW;
import static org.springframework.asm.Opcodes.F_NEW;
import static org.springframework.asm.Opcodes.INVOKESTATIC;
import static org.springframework.asm.Opcodes.IRETURN;
import static org.springframework.asm.Opcodes.MONITORENTER;
import static org.springframework.asm.Opcodes.MONITOREXIT;
import static org.springframework.asm.Opcodes.RETURN;

import java.lang.reflect.Modifier;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Rewrites a class to call {@link Hooks}. A thread can then be preempted:
 *
 * <ul>
 *   <li>before it enters a monitor, parks, or interrupts a thread;
 *   <li>before it uses a volatile field, a map, or an object of {@code java.util.concurrent};
 *   <li>while it holds no monitor, before it uses any other mutable field or a collection.
 * </ul>
 *
 * <p>Code of the JDK, Spring and Reactor runs as one step, up to where it calls the library back.
 */
final class SwitchPoints extends ClassVisitor {

  private static final String HOOKS = Type.getInternalName(Hooks.class);
  private static final String TAKES_OBJECT = "(Ljava/lang/Object;)V";

  private String className;

  SwitchPoints(ClassVisitor next) {
    super(SpringAsmInfo.ASM_VERSION, next);
  }

  @Override
  public void visit(
      int version, int access, String name, String signature, String parent, String[] interfaces) {
    className = name;
    super.visit(version, access, name, signature, parent, interfaces);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    MethodVisitor next =
        super.visitMethod(access & ~ACC_SYNCHRONIZED, name, descriptor, signature, exceptions);
    if (name.equals("<clinit>")) {
      return new ClassInitializer(new Accesses(next));
    }
    // The monitor instructions that the outer visitor adds become hooks in the inner one.
    return (access & ACC_SYNCHRONIZED) == 0
        ? new Accesses(next)
        : new SynchronizedMethod(new Accesses(next), (access & ACC_STATIC) != 0);
  }

  private static void callHook(MethodVisitor code, String name, String descriptor) {
    code.visitMethodInsn(INVOKESTATIC, HOOKS, name, descriptor, false);
  }

  private static final class Accesses extends MethodVisitor {

    Accesses(MethodVisitor next) {
      super(SpringAsmInfo.ASM_VERSION, next);
    }

    @Override
    public void visitInsn(int opcode) {
      switch (opcode) {
        case MONITORENTER -> callHook(mv, "enter", TAKES_OBJECT);
        case MONITOREXIT -> callHook(mv, "exit", TAKES_OBJECT);
        default -> super.visitInsn(opcode);
      }
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
      int modifiers = owner.startsWith("dev/distlock/") ? modifiersOf(owner, name) : Modifier.FINAL;
      if (Modifier.isVolatile(modifiers)) {
        callHook(mv, "beforeSynchronizingAccess", "()V");
      } else if (!Modifier.isFinal(modifiers)) {
        callHook(mv, "beforePlainAccess", "()V");
      }
      super.visitFieldInsn(opcode, owner, name, descriptor);
    }

    /** Looks at the ordinary copy of the class. A field that is not found is an interface's. */
    private static int modifiersOf(String owner, String name) {
      Class<?> type =
          ClassUtils.resolveClassName(owner.replace('/', '.'), Hooks.class.getClassLoader());
      var field = ReflectionUtils.findField(type, name);
      return field == null ? Modifier.FINAL : field.getModifiers();
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean onInterface) {
      if (owner.equals("java/util/concurrent/locks/LockSupport")) {
        callHook(mv, name, descriptor);
        return;
      }
      if (owner.equals("java/lang/Thread") && name.equals("interrupt")) {
        callHook(mv, name, "(Ljava/lang/Thread;)V");
        return;
      }
      boolean onAnObject = opcode != INVOKESTATIC && !name.equals("<init>");
      if (onAnObject && owner.matches("java/util/(Map|concurrent/(?!TimeUnit).*)")) {
        callHook(mv, "beforeSynchronizingAccess", "()V");
      } else if (onAnObject && owner.matches("java/util/\\w*(List|Set|Map|Deque|Queue)")) {
        callHook(mv, "beforePlainAccess", "()V");
      }
      // A concurrent map calls the function under a real lock, which a switch would leave held.
      boolean atomic = owner.endsWith("Map") && name.matches("compute.*|merge");
      if (atomic) {
        callHook(mv, "beginAtomic", "()V");
      }
      super.visitMethodInsn(opcode, owner, name, descriptor, onInterface);
      if (atomic) {
        callHook(mv, "endAtomic", "()V");
      }
    }
  }

  /** The JVM initializes a class under a real lock, so that too is one step. */
  private static final class ClassInitializer extends MethodVisitor {

    ClassInitializer(MethodVisitor next) {
      super(SpringAsmInfo.ASM_VERSION, next);
    }

    @Override
    public void visitCode() {
      super.visitCode();
      callHook(mv, "beginAtomic", "()V");
    }

    @Override
    public void visitInsn(int opcode) {
      if (opcode == RETURN) {
        callHook(mv, "endAtomic", "()V");
      }
      super.visitInsn(opcode);
    }
  }

  /** Turns a synchronized method into a synchronized block around its body. */
  private final class SynchronizedMethod extends MethodVisitor {

    private final boolean isStatic;
    private final Label body = new Label();

    SynchronizedMethod(MethodVisitor next, boolean isStatic) {
      super(SpringAsmInfo.ASM_VERSION, next);
      this.isStatic = isStatic;
    }

    @Override
    public void visitCode() {
      super.visitCode();
      onTheMonitor(MONITORENTER);
      super.visitLabel(body);
    }

    @Override
    public void visitInsn(int opcode) {
      if (opcode >= IRETURN && opcode <= RETURN) {
        onTheMonitor(MONITOREXIT);
      }
      super.visitInsn(opcode);
    }

    @Override
    public void visitMaxs(int maxStack, int maxLocals) {
      Label handler = new Label();
      Object[] locals = isStatic ? new Object[0] : new Object[] {className};
      super.visitTryCatchBlock(body, handler, handler, null);
      super.visitLabel(handler);
      super.visitFrame(F_NEW, locals.length, locals, 1, new Object[] {"java/lang/Throwable"});
      onTheMonitor(MONITOREXIT);
      super.visitInsn(ATHROW);
      super.visitMaxs(maxStack, maxLocals);
    }

    private void onTheMonitor(int opcode) {
      if (isStatic) {
        super.visitLdcInsn(Type.getObjectType(className));
      } else {
        super.visitVarInsn(ALOAD, 0);
      }
      super.visitInsn(opcode);
    }
  }
}
