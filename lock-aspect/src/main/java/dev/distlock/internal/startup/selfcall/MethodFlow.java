package dev.distlock.internal.startup.selfcall;

import static org.aspectj.apache.bcel.Constants.ATHROW;
import static org.aspectj.apache.bcel.Constants.DUP;
import static org.aspectj.apache.bcel.Constants.DUP2_X2;
import static org.aspectj.apache.bcel.Constants.GOTO;
import static org.aspectj.apache.bcel.Constants.GOTO_W;
import static org.aspectj.apache.bcel.Constants.IINC;
import static org.aspectj.apache.bcel.Constants.SWAP;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.aspectj.apache.bcel.classfile.Code;
import org.aspectj.apache.bcel.classfile.CodeException;
import org.aspectj.apache.bcel.classfile.ConstantPool;
import org.aspectj.apache.bcel.classfile.JavaClass;
import org.aspectj.apache.bcel.generic.Instruction;
import org.aspectj.apache.bcel.generic.InstructionBranch;
import org.aspectj.apache.bcel.generic.InstructionHandle;
import org.aspectj.apache.bcel.generic.InstructionList;
import org.aspectj.apache.bcel.generic.InstructionSelect;
import org.aspectj.apache.bcel.generic.InvokeDynamic;
import org.aspectj.apache.bcel.generic.Type;
import org.springframework.util.Assert;

/**
 * Finds what one method does with its values, by data-flow analysis.
 *
 * <p>A <em>frame</em> lists the local variables and then the stack, as they are before an
 * instruction. Each slot has a <em>tag</em> that says where its value comes from. A value that
 * differs between two paths loses its tag. As in the JVM, a long or double takes two slots.
 */
final class MethodFlow {

  // A tag is one of these, followed by a slot's number or by a field's name and descriptor.
  static final String ARGUMENT = "#";
  static final String FIELD = ".";

  /** The tag of {@code this}, which counts as the first argument. */
  static final String THIS = ARGUMENT + 0;

  private static final String UNTAGGED = "?";

  /** Besides the returns and switches, the instructions that never go on to the next one. */
  private static final Set<Short> NO_NEXT = Set.of(GOTO, GOTO_W, ATHROW);

  private final JavaClass owner;
  private final Code code;
  private final InstructionList instructions;
  private final Map<InstructionHandle, List<String>> frames = new HashMap<>();
  private final Queue<InstructionHandle> changed = new ArrayDeque<>();
  private final NavigableMap<Integer, Step> steps = new TreeMap<>();

  MethodFlow(JavaClass owner, Code code) {
    this.owner = owner;
    this.code = code;
    this.instructions = new InstructionList(code.getCode());
  }

  /** Returns the steps that can be reached, in the order written. */
  List<Step> steps() {
    IntStream locals = IntStream.range(0, code.getMaxLocals());
    reach(instructions.getStart(), locals.mapToObj(slot -> ARGUMENT + slot).toList());
    while (!changed.isEmpty()) {
      InstructionHandle at = changed.remove();
      List<String> frame = Objects.requireNonNull(frames.get(at));
      reachHandlers(at, frame);
      reachSuccessors(at, execute(at, frame));
    }
    return List.copyOf(steps.values());
  }

  /** Adds a path to an instruction, which is executed again if that changes its frame. */
  private void reach(InstructionHandle at, List<String> frame) {
    List<String> merged = new ArrayList<>(frames.getOrDefault(at, frame));
    Assert.state(merged.size() == frame.size(), "Two paths meet with different stacks");
    for (int slot = 0; slot < frame.size(); slot++) {
      merged.set(slot, merged.get(slot).equals(frame.get(slot)) ? frame.get(slot) : UNTAGGED);
    }
    if (!merged.equals(frames.put(at, merged))) {
      changed.add(at);
    }
  }

  private void reachHandlers(InstructionHandle at, List<String> frame) {
    for (CodeException handler : code.getExceptionTable()) {
      if (handler.getStartPC() <= at.getPosition() && at.getPosition() < handler.getEndPC()) {
        List<String> caught = new ArrayList<>(frame.subList(0, code.getMaxLocals()));
        caught.add(UNTAGGED);
        reach(instructions.findHandle(handler.getHandlerPC()), caught);
      }
    }
  }

  private void reachSuccessors(InstructionHandle at, List<String> frame) {
    Instruction instruction = at.getInstruction();
    if (instruction instanceof InstructionBranch jump) {
      reach(jump.getTarget(), frame);
    }
    if (instruction instanceof InstructionSelect select) {
      // A coroutine's later cases only restore its variables, and then join the path of the first.
      List<InstructionHandle> cases = List.of(select.getTargets());
      (resumes(at) ? cases.subList(0, 1) : cases).forEach(each -> reach(each, frame));
    } else if (!instruction.isReturnInstruction() && !NO_NEXT.contains(instruction.opcode)) {
      reach(at.getNext(), frame);
    }
  }

  /** Returns whether the switch is the one by which a coroutine finds where it was suspended. */
  private boolean resumes(InstructionHandle at) {
    Map.Entry<Integer, Step> last = steps.lowerEntry(at.getPosition());
    return last != null
        && last.getValue().owner().equals("kotlin.coroutines.intrinsics.IntrinsicsKt")
        && Step.of(owner, at.getPrev(), List.of()).member().equals("label:I");
  }

  /** Returns the frame after the instruction. */
  private List<String> execute(InstructionHandle at, List<String> frame) {
    Instruction instruction = at.getInstruction();
    ConstantPool pool = owner.getConstantPool();
    // BCEL would count a receiver for invokedynamic, which has none.
    int consumed =
        instruction instanceof InvokeDynamic site
            ? Type.getArgumentSizes(site.getSignature(pool))
            : instruction.consumeStack(pool);
    int produced = instruction.produceStack(pool);
    List<String> operands = frame.subList(frame.size() - consumed, frame.size());
    List<String> after = new ArrayList<>(frame.subList(0, frame.size() - consumed));
    if (instruction.isStoreInstruction() || instruction.opcode == IINC) {
      after.set(instruction.getIndex(), instruction.opcode == IINC ? UNTAGGED : operands.get(0));
    } else if (instruction.isLoadInstruction()) {
      after.addAll(Collections.nCopies(produced, frame.get(instruction.getIndex())));
    } else if (instruction.opcode == SWAP) {
      after.addAll(List.of(operands.get(1), operands.get(0)));
    } else if (instruction.opcode >= DUP && instruction.opcode <= DUP2_X2) {
      // Each of these puts a copy of the top slots under its operands.
      after.addAll(frame.subList(frame.size() - (produced - consumed), frame.size()));
      after.addAll(operands);
    } else {
      Step step = Step.of(owner, at, operands);
      if (step.usesOperands()) {
        steps.put(at.getPosition(), step);
      }
      after.addAll(Collections.nCopies(produced, step.result()));
    }
    return after;
  }
}
