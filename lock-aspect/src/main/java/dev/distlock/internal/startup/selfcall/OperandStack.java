package dev.distlock.internal.startup.selfcall;

import static org.springframework.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.springframework.asm.Type;

/**
 * The JVM's operand stack, holding origins in place of values. As in the JVM, a long or a double
 * takes two slots; its origin is in the lower.
 */
final class OperandStack {

  final List<Origin> slots = new ArrayList<>();

  void push(Origin value, int size) {
    for (int i = 0; i < size; i++) {
      slots.add(i == 0 ? value : Origin.UNKNOWN);
    }
  }

  Origin pop(int size) {
    Origin lowest = Origin.UNKNOWN;
    for (int i = 0; i < size; i++) {
      lowest = slots.remove(slots.size() - 1);
    }
    return lowest;
  }

  /** Pops a call's arguments, and returns them in the order written. */
  List<Origin> popArguments(String descriptor, boolean withReceiver) {
    List<Origin> arguments = new ArrayList<>();
    Type[] types = Type.getArgumentTypes(descriptor);
    for (int i = types.length - 1; i >= 0; i--) {
      arguments.add(pop(types[i].getSize()));
    }
    if (withReceiver) {
      arguments.add(pop(1));
    }
    Collections.reverse(arguments);
    return arguments;
  }

  /** Applies an instruction whose effect on the stack follows from its opcode alone. */
  void apply(int opcode) {
    switch (opcode) {
      case NOP, GOTO, RETURN, CHECKCAST -> {}
      case DUP, DUP_X1, DUP_X2 -> duplicate(1, opcode - DUP);
      case DUP2, DUP2_X1, DUP2_X2 -> duplicate(2, opcode - DUP2);
      case SWAP -> Collections.swap(slots, slots.size() - 1, slots.size() - 2);
      case I2L -> push(pop(1), 2);
      case ACONST_NULL, ICONST_M1, ICONST_0, ICONST_1, ICONST_2, ICONST_3 -> compute(0, 1);
      case ICONST_4, ICONST_5, FCONST_0, FCONST_1, FCONST_2, BIPUSH, SIPUSH -> compute(0, 1);
      case LCONST_0, LCONST_1, DCONST_0, DCONST_1 -> compute(0, 2);
      case POP, MONITORENTER, MONITOREXIT, ATHROW, IRETURN, FRETURN, ARETURN -> compute(1, 0);
      case IFEQ, IFNE, IFLT, IFGE, IFGT, IFLE, IFNULL, IFNONNULL -> compute(1, 0);
      case INEG, FNEG, I2F, F2I, I2B, I2C, I2S -> compute(1, 1);
      case ARRAYLENGTH, NEWARRAY, ANEWARRAY, INSTANCEOF -> compute(1, 1);
      case I2D, F2L, F2D -> compute(1, 2);
      case POP2, LRETURN, DRETURN, IF_ACMPEQ, IF_ACMPNE -> compute(2, 0);
      case IF_ICMPEQ, IF_ICMPNE, IF_ICMPLT, IF_ICMPGE, IF_ICMPGT, IF_ICMPLE -> compute(2, 0);
      case IALOAD, FALOAD, AALOAD, BALOAD, CALOAD, SALOAD, L2I, L2F, D2I, D2F -> compute(2, 1);
      case IADD, ISUB, IMUL, IDIV, IREM, ISHL, ISHR, IUSHR, IAND, IOR, IXOR -> compute(2, 1);
      case FADD, FSUB, FMUL, FDIV, FREM, FCMPL, FCMPG -> compute(2, 1);
      case LALOAD, DALOAD, LNEG, DNEG, L2D, D2L -> compute(2, 2);
      case IASTORE, FASTORE, AASTORE, BASTORE, CASTORE, SASTORE -> compute(3, 0);
      case LSHL, LSHR, LUSHR -> compute(3, 2);
      case LASTORE, DASTORE -> compute(4, 0);
      case LCMP, DCMPL, DCMPG -> compute(4, 1);
      case LADD, LSUB, LMUL, LDIV, LREM, LAND, LOR, LXOR -> compute(4, 2);
      case DADD, DSUB, DMUL, DDIV, DREM -> compute(4, 2);
      default -> throw new IllegalArgumentException("Unknown opcode " + opcode);
    }
  }

  void compute(int operandSlots, int resultSlots) {
    pop(operandSlots);
    push(Origin.UNKNOWN, resultSlots);
  }

  private void duplicate(int size, int skipped) {
    int start = slots.size() - size;
    slots.addAll(start - skipped, List.copyOf(slots.subList(start, slots.size())));
  }
}
