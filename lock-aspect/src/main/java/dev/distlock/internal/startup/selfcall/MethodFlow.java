package dev.distlock.internal.startup.selfcall;

import static org.springframework.asm.Opcodes.AALOAD;
import static org.springframework.asm.Opcodes.AASTORE;
import static org.springframework.asm.Opcodes.ACC_STATIC;
import static org.springframework.asm.Opcodes.ACONST_NULL;
import static org.springframework.asm.Opcodes.ALOAD;
import static org.springframework.asm.Opcodes.ARETURN;
import static org.springframework.asm.Opcodes.ASTORE;
import static org.springframework.asm.Opcodes.CHECKCAST;
import static org.springframework.asm.Opcodes.DLOAD;
import static org.springframework.asm.Opcodes.DOUBLE;
import static org.springframework.asm.Opcodes.DSTORE;
import static org.springframework.asm.Opcodes.GETFIELD;
import static org.springframework.asm.Opcodes.GETSTATIC;
import static org.springframework.asm.Opcodes.GOTO;
import static org.springframework.asm.Opcodes.IALOAD;
import static org.springframework.asm.Opcodes.ICONST_0;
import static org.springframework.asm.Opcodes.INVOKEDYNAMIC;
import static org.springframework.asm.Opcodes.INVOKESTATIC;
import static org.springframework.asm.Opcodes.ISTORE;
import static org.springframework.asm.Opcodes.LLOAD;
import static org.springframework.asm.Opcodes.LONG;
import static org.springframework.asm.Opcodes.LSTORE;
import static org.springframework.asm.Opcodes.NEW;
import static org.springframework.asm.Opcodes.POP;
import static org.springframework.asm.Opcodes.PUTFIELD;
import static org.springframework.asm.Opcodes.RETURN;
import static org.springframework.asm.Opcodes.V17;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * Finds what one method does with its values.
 *
 * <p>Spring's copy of ASM has no analyzer, but it can work out the type of every value on the
 * stack. So this class writes a copy of the method, never run, in which a value's type is a
 * <em>tag</em> that says where the value comes from. A value that differs between two paths loses
 * its tag. The stack frames of the copy then give the operands of each step.
 */
final class MethodFlow extends MethodVisitor {

  // A tag is one of these, followed by an index or by a field's name and descriptor.
  static final String ARGUMENT = "#";
  static final String FIELD = ".";
  private static final String RESULT = "@";

  /** The tag of {@code this}, which counts as the first argument. */
  static final String THIS = ARGUMENT + 0;

  private static final String OBJECT = "java/lang/Object";

  /** Boxing and unboxing, which leave a value the same. */
  private static final Pattern BOXING =
      Pattern.compile(
          "java/lang/\\w+\\.(valueOf\\(.\\)L(?!java/lang/String).*|[a-z]+Value\\(\\).)"
              + "|kotlin/coroutines/jvm/internal/Boxing\\..*");

  /** Kotlin's null checks, and the saving of variables while a coroutine is suspended. */
  private static final Pattern BOOKKEEPING =
      Pattern.compile("kotlin/(jvm/internal/Intrinsics|.*/SpillingKt)\\..*|.*\\.L\\$\\d+:.*");

  /**
   * A call, a store, a return, or the making of a lambda. A lambda stands for the call that it will
   * make, with the values that it captures as operands.
   *
   * @param opcode says which of these it is
   * @param member a method's signature, or a field's name and descriptor
   * @param operands their tags, the receiver first
   * @param types the declared types of the operands
   * @param result the tag of what the step gives
   */
  record Step(
      int opcode,
      String owner,
      String member,
      List<String> operands,
      List<Type> types,
      String result,
      int line) {

    boolean matches(Pattern members) {
      return members.matcher(owner + "." + member).matches();
    }

    /** Returns the tag of the step's result, which for a constructor is the new object. */
    String product() {
      return member.startsWith("<init>") && opcode != INVOKEDYNAMIC ? operands.get(0) : result;
    }
  }

  /** The steps that can be reached, once the whole method has been visited. */
  final List<Step> steps = new ArrayList<>();

  private final List<Type> parameters;
  private final List<Step> written = new ArrayList<>();
  private final Map<String, String> unboxed = new HashMap<>();
  private final ClassWriter copy =
      new ClassWriter(ClassWriter.COMPUTE_FRAMES) {
        @Override
        protected String getCommonSuperClass(String one, String other) {
          return OBJECT;
        }
      };
  private int objects;
  private int line = -1;
  private boolean coroutine;

  /** Whether the next switch is the one by which a coroutine finds where it was suspended. */
  private boolean resumes;

  MethodFlow(String descriptor, boolean hasReceiver) {
    super(SpringAsmInfo.ASM_VERSION);
    this.parameters = operandTypes(descriptor, hasReceiver);
  }

  /** The copy begins only here, since it has no parameters to take the method's annotations. */
  @Override
  public void visitCode() {
    copy.visit(V17, 0, "Copy", null, OBJECT, null);
    mv = copy.visitMethod(ACC_STATIC, "copy", "()V", null, null);
    for (int i = 0, slot = 0; i < parameters.size(); slot += parameters.get(i++).getSize()) {
      push(ARGUMENT + i, 1);
      mv.visitVarInsn(ASTORE, slot);
    }
  }

  @Override
  public void visitLineNumber(int number, Label start) {
    line = number;
  }

  /** Moves numbers as if they were references, since ASM keeps only a reference's type. */
  @Override
  public void visitVarInsn(int opcode, int slot) {
    if (opcode == LSTORE || opcode == DSTORE) {
      mv.visitInsn(POP);
    }
    mv.visitVarInsn(opcode < ISTORE ? ALOAD : ASTORE, slot);
    if (opcode == LLOAD || opcode == DLOAD) {
      mv.visitInsn(ICONST_0);
    }
  }

  @Override
  public void visitInsn(int opcode) {
    switch (opcode) {
      // ASM would let a null take on the tag of another path, and a tag has no element type.
      case ACONST_NULL -> mv.visitInsn(ICONST_0);
      case AALOAD -> mv.visitInsn(IALOAD);
      case AASTORE -> step(opcode, "", "", "(ILjava/lang/Object;)V", true);
      case ARETURN -> {
        step(opcode, "", "", "()V", true);
        mv.visitInsn(RETURN);
      }
      default -> mv.visitInsn(opcode);
    }
  }

  @Override
  public void visitTypeInsn(int opcode, String type) {
    if (opcode == NEW) {
      push(RESULT + "new" + objects++, 1);
    } else if (opcode != CHECKCAST) {
      mv.visitTypeInsn(opcode, type);
    }
  }

  @Override
  public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
    String field = name + ":" + descriptor;
    if (opcode == GETFIELD) {
      resumes = coroutine && name.equals("label");
      mv.visitInsn(POP);
      push(FIELD + field, Type.getType(descriptor).getSize());
    } else if (opcode == GETSTATIC) {
      mv.visitFieldInsn(opcode, owner, name, descriptor);
    } else {
      step(opcode, owner, field, "(" + descriptor + ")V", opcode == PUTFIELD);
    }
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean onInterface) {
    coroutine |= owner.equals("kotlin/coroutines/intrinsics/IntrinsicsKt");
    step(opcode, owner, name + descriptor, descriptor, opcode != INVOKESTATIC);
  }

  @Override
  public void visitInvokeDynamicInsn(
      String name, String descriptor, Handle bootstrap, Object... constants) {
    if (bootstrap.getOwner().endsWith("/LambdaMetafactory")
        && constants[1] instanceof Handle body) {
      step(INVOKEDYNAMIC, body.getOwner(), body.getName() + body.getDesc(), descriptor, false);
    } else {
      mv.visitInvokeDynamicInsn(name, descriptor, bootstrap, constants);
    }
  }

  /** A coroutine's later cases only restore its variables, and then join the path of the first. */
  @Override
  public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
    mv.visitTableSwitchInsn(
        min, resumes ? min : max, otherwise, resumes ? new Label[] {cases[0]} : cases);
    resumes = false;
  }

  @Override
  public void visitEnd() {
    new ClassReader(copy.toByteArray())
        .accept(
            new ClassVisitor(api) {
              @Override
              public MethodVisitor visitMethod(
                  int access,
                  String name,
                  String descriptor,
                  @Nullable String generics,
                  String @Nullable [] exceptions) {
                return new OperandReader();
              }
            },
            ClassReader.EXPAND_FRAMES);
  }

  /** Writes a call that is named by the step's index. The jump makes ASM put a frame before it. */
  private void step(
      int opcode, String owner, String member, String descriptor, boolean hasReceiver) {
    List<Type> types = operandTypes(descriptor, hasReceiver);
    Step step =
        new Step(opcode, owner, member, new ArrayList<>(), types, RESULT + written.size(), line);
    Label here = new Label();
    mv.visitJumpInsn(GOTO, here);
    mv.visitLabel(here);
    String consumes = Type.getMethodDescriptor(Type.VOID_TYPE, types.toArray(Type[]::new));
    mv.visitMethodInsn(INVOKESTATIC, "Copy", String.valueOf(written.size()), consumes, false);
    push(step.result(), Type.getReturnType(descriptor).getSize());
    written.add(step);
  }

  private void push(String tag, int slots) {
    for (int i = 0; i < slots; i++) {
      mv.visitInsn(ICONST_0);
      mv.visitTypeInsn(CHECKCAST, tag);
    }
  }

  private static List<Type> operandTypes(String descriptor, boolean hasReceiver) {
    List<Type> types = new ArrayList<>(List.of(Type.getArgumentTypes(descriptor)));
    if (hasReceiver) {
      types.add(0, Type.getObjectType("Receiver"));
    }
    return types;
  }

  /** Reads the copy, and gives each step the tags in the frame before it. */
  private final class OperandReader extends MethodVisitor {
    private final List<String> slots = new ArrayList<>();

    OperandReader() {
      super(SpringAsmInfo.ASM_VERSION);
    }

    @Override
    public void visitFrame(int kind, int localCount, Object[] locals, int depth, Object[] stack) {
      slots.clear();
      for (Object type : Arrays.copyOf(stack, depth)) {
        int size = type.equals(LONG) || type.equals(DOUBLE) ? 2 : 1;
        slots.addAll(Collections.nCopies(size, type.toString()));
      }
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String index, String descriptor, boolean onInterface) {
      Step step = written.get(Integer.parseInt(index));
      int slot = slots.size() - step.types().stream().mapToInt(Type::getSize).sum();
      for (Type type : step.types()) {
        step.operands().add(unboxed.getOrDefault(slots.get(slot), slots.get(slot)));
        slot += type.getSize();
      }
      if (step.matches(BOXING) && step.opcode() != INVOKEDYNAMIC) {
        unboxed.put(step.result(), step.operands().get(0));
      } else if (!step.matches(BOOKKEEPING)) {
        steps.add(step);
      }
    }
  }
}
