package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.startup.selfcall.Instruction.Cast;
import dev.distlock.internal.startup.selfcall.Instruction.Compute;
import dev.distlock.internal.startup.selfcall.Instruction.Duplicate;
import dev.distlock.internal.startup.selfcall.Instruction.Effect;
import dev.distlock.internal.startup.selfcall.Instruction.Increment;
import dev.distlock.internal.startup.selfcall.Instruction.Load;
import dev.distlock.internal.startup.selfcall.Instruction.ReadField;
import dev.distlock.internal.startup.selfcall.Instruction.Store;
import dev.distlock.internal.startup.selfcall.Instruction.Swap;
import dev.distlock.internal.startup.selfcall.Instruction.Use;
import dev.distlock.internal.startup.selfcall.Step.Action;
import dev.distlock.internal.startup.selfcall.Step.Call;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Queue;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Finds one method's steps, and where their operands come from, by data-flow analysis.
 *
 * <p>It runs the instructions on origins in place of values, along every path. Where paths meet, an
 * origin that differs becomes unknown, and the instructions from there on run again. That ends,
 * because an unknown origin never changes back.
 */
final class MethodFlow {

  /** Boxing and unboxing, which leave a value the same. */
  private static final Pattern BOXING =
      Pattern.compile(
          "java/lang/\\w+\\.(valueOf\\(.\\)L(?!java/lang/String).*|[a-z]+Value\\(\\).)"
              + "|kotlin/coroutines/jvm/internal/Boxing\\..*");

  private final List<Instruction> instructions;

  // Each of these names an instruction by its index.
  private final Map<Integer, Frame> framesBefore = new HashMap<>();
  private final Queue<Integer> toRun = new ArrayDeque<>();
  private final NavigableMap<Integer, Step> steps = new TreeMap<>();

  private MethodFlow(List<Instruction> instructions) {
    this.instructions = instructions;
  }

  /** Returns the steps that can be reached, in the order written. */
  static List<Step> stepsOf(List<Instruction> instructions, int variableCount) {
    return new MethodFlow(instructions).run(Frame.atEntry(variableCount));
  }

  private List<Step> run(Frame atEntry) {
    reach(0, atEntry);
    while (!toRun.isEmpty()) {
      int index = toRun.remove();
      Instruction instruction = instructions.get(index);
      Frame frame = Objects.requireNonNull(framesBefore.get(index)).copy();
      instruction.handlers().forEach(handler -> reach(handler, frame.caught()));
      execute(index, frame);
      instruction.next().forEach(next -> reach(next, frame));
      casesToFollow(index).forEach(each -> reach(each, frame));
    }
    return List.copyOf(steps.values());
  }

  /** Adds a path to an instruction, which is run again if that changes its frame. */
  private void reach(int index, Frame frame) {
    Frame known = framesBefore.get(index);
    if (known == null) {
      framesBefore.put(index, frame.copy());
      toRun.add(index);
    } else if (known.merge(frame)) {
      toRun.add(index);
    }
  }

  /**
   * A coroutine's later cases restore its variables from fields, and then join the path of the
   * first. Following them would make every variable unknown after the first suspension.
   */
  private List<Integer> casesToFollow(int index) {
    List<Integer> cases = instructions.get(index).cases();
    Map.Entry<Integer, Step> last = cases.isEmpty() ? null : steps.lowerEntry(index);
    boolean resumes =
        last != null
            && KotlinCode.isResumingSwitch(last.getValue(), instructions.get(index - 1).effect());
    return resumes ? cases.subList(0, 1) : cases;
  }

  /** Changes the frame as the instruction would. */
  private void execute(int index, Frame frame) {
    Effect effect = instructions.get(index).effect();
    if (effect instanceof Load load) {
      frame.push(frame.variable(load.variable()), load.size());
    } else if (effect instanceof Store store) {
      frame.setVariable(store.variable(), frame.pop(store.size()).get(0));
    } else if (effect instanceof Increment increment) {
      frame.setVariable(increment.variable(), Origin.UNKNOWN);
    } else if (effect instanceof Swap) {
      frame.swap();
    } else if (effect instanceof Duplicate duplicate) {
      frame.duplicate(duplicate.size(), duplicate.depth());
    } else if (effect instanceof ReadField read) {
      frame.pop(1);
      frame.push(new Origin.Field(read.field().signature()), read.size());
    } else if (effect instanceof Use use) {
      frame.push(noteUse(index, use.action(), frame.pop(use.pops())), use.pushes());
    } else if (effect instanceof Compute compute) {
      frame.pop(compute.pops());
      frame.push(new Origin.Result(index), compute.pushes());
    } else if (!(effect instanceof Cast)) {
      throw new IllegalStateException("No rule for " + effect);
    }
  }

  /** Records the step, unless a compiler wrote it in passing. Returns the origin of its result. */
  private Origin noteUse(int index, Action action, List<Origin> operands) {
    Origin result = new Origin.Result(index);
    if (action instanceof Call call && !call.isLambda()) {
      if (call.method().matches(BOXING)) {
        return operands.get(0);
      }
      // A constructor returns nothing. The object that it builds is its first operand.
      if (call.method().isConstructor() && !operands.get(0).equals(Origin.THIS)) {
        result = operands.get(0);
      }
    }
    if (!KotlinCode.isBookkeeping(action)) {
      steps.put(index, new Step(action, operands, result, instructions.get(index).line()));
    }
    return result;
  }
}
