package dev.distlock.internal.startup.selfcall;

import static org.aspectj.apache.bcel.Constants.AASTORE;
import static org.aspectj.apache.bcel.Constants.ARETURN;
import static org.aspectj.apache.bcel.Constants.CHECKCAST;
import static org.aspectj.apache.bcel.Constants.GETFIELD;
import static org.aspectj.apache.bcel.Constants.INVOKEDYNAMIC;
import static org.aspectj.apache.bcel.Constants.PUTFIELD;
import static org.aspectj.apache.bcel.Constants.PUTSTATIC;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.aspectj.apache.bcel.classfile.Attribute;
import org.aspectj.apache.bcel.classfile.BootstrapMethods;
import org.aspectj.apache.bcel.classfile.Constant;
import org.aspectj.apache.bcel.classfile.ConstantCP;
import org.aspectj.apache.bcel.classfile.ConstantInvokeDynamic;
import org.aspectj.apache.bcel.classfile.ConstantMethodHandle;
import org.aspectj.apache.bcel.classfile.ConstantNameAndType;
import org.aspectj.apache.bcel.classfile.ConstantPool;
import org.aspectj.apache.bcel.classfile.JavaClass;
import org.aspectj.apache.bcel.generic.FieldOrMethod;
import org.aspectj.apache.bcel.generic.Instruction;
import org.aspectj.apache.bcel.generic.InstructionHandle;
import org.jspecify.annotations.Nullable;

/**
 * An instruction and its operands. The making of a lambda stands for the call that the lambda will
 * make, with the values that it captures as operands.
 *
 * @param member a method's signature, or a field's name and descriptor, or else empty
 * @param operands the {@linkplain MethodFlow tag} of each slot, the receiver first
 */
record Step(short opcode, int position, String owner, String member, List<String> operands) {

  /** Besides calls, the instructions by which a value can leave the method. */
  private static final Set<Short> ESCAPES = Set.of(PUTFIELD, PUTSTATIC, AASTORE, ARETURN);

  /** Boxing and unboxing, which leave a value the same. */
  private static final Pattern BOXING =
      Pattern.compile(
          "java/lang/\\w+\\.(valueOf\\(.\\)L(?!java/lang/String).*|[a-z]+Value\\(\\).)"
              + "|kotlin/coroutines/jvm/internal/Boxing\\..*");

  /** Kotlin's null checks, and the saving of variables while a coroutine is suspended. */
  private static final Pattern BOOKKEEPING =
      Pattern.compile("kotlin/(jvm/internal/Intrinsics|.*/SpillingKt)\\..*|.*\\.L\\$\\d+:.*");

  static Step of(JavaClass type, InstructionHandle at, List<String> operands) {
    short opcode = at.getInstruction().opcode;
    ConstantPool pool = type.getConstantPool();
    if (!(target(type, at.getInstruction()) instanceof ConstantCP target)) {
      return new Step(opcode, at.getPosition(), "", "", operands);
    }
    var named = (ConstantNameAndType) pool.getConstant(target.getNameAndTypeIndex());
    String descriptor = named.getSignature(pool);
    String member = named.getName(pool) + (descriptor.startsWith("(") ? "" : ":") + descriptor;
    return new Step(opcode, at.getPosition(), target.getClass(pool), member, operands);
  }

  /** Returns the constant that the instruction names, or for a lambda the one of its body. */
  private static @Nullable Constant target(JavaClass type, Instruction instruction) {
    ConstantPool pool = type.getConstantPool();
    Constant named =
        instruction instanceof FieldOrMethod ? pool.getConstant(instruction.getIndex()) : null;
    for (Attribute attribute : type.getAttributes()) {
      if (named instanceof ConstantInvokeDynamic site
          && attribute instanceof BootstrapMethods all) {
        int[] given =
            all.getBootstrapMethods()[site.getBootstrapMethodAttrIndex()].getBootstrapArguments();
        // Unlike a string concatenation or a switch, a lambda has a method as its second constant.
        if (given.length > 1 && pool.getConstant(given[1]) instanceof ConstantMethodHandle body) {
          return pool.getConstant(body.getReferenceIndex());
        }
      }
    }
    return named;
  }

  /** Matches the owner's name with slashes, a dot, and the member. */
  boolean matches(Pattern members) {
    return members.matcher(owner.replace('.', '/') + "." + member).matches();
  }

  boolean isCall() {
    return member.contains("(");
  }

  /** Returns whether the step constructs an object other than {@code this}. */
  boolean creates() {
    return member.startsWith("<init>") && operands.indexOf(MethodFlow.THIS) != 0;
  }

  boolean usesOperands() {
    return (isCall() || ESCAPES.contains(opcode)) && !keepsValue() && !matches(BOOKKEEPING);
  }

  /** Returns the tag of what the step gives, which for a constructor is the new object. */
  String result() {
    if (opcode == GETFIELD) {
      return MethodFlow.FIELD + member;
    }
    return keepsValue() || (opcode != INVOKEDYNAMIC && creates())
        ? operands.get(0)
        : "@" + position;
  }

  private boolean keepsValue() {
    return opcode == CHECKCAST || (opcode != INVOKEDYNAMIC && matches(BOXING));
  }
}
