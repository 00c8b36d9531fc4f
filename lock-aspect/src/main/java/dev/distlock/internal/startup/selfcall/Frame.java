package dev.distlock.internal.startup.selfcall;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** The origin of each local variable and each slot of the stack, at one point of a method. */
final class Frame {

  private final List<Origin> variables;
  private final List<Origin> stack;

  private Frame(List<Origin> variables, List<Origin> stack) {
    this.variables = new ArrayList<>(variables);
    this.stack = new ArrayList<>(stack);
  }

  /** Slots past the last argument count as arguments too. Valid code sets them before any read. */
  static Frame atEntry(int variableCount) {
    return new Frame(
        IntStream.range(0, variableCount).<Origin>mapToObj(Origin.Argument::new).toList(),
        List.of());
  }

  Frame copy() {
    return new Frame(variables, stack);
  }

  /** Returns the frame in a catch block, where the stack has only the exception. */
  Frame caught() {
    return new Frame(variables, List.of(Origin.UNKNOWN));
  }

  /** Forgets each origin that differs on another path to this point. Returns whether any did. */
  boolean merge(Frame other) {
    if (stack.size() != other.stack.size()) {
      throw new IllegalStateException("Two paths meet with stacks of different depths");
    }
    boolean variablesChanged = merge(variables, other.variables);
    boolean stackChanged = merge(stack, other.stack);
    return variablesChanged || stackChanged;
  }

  private static boolean merge(List<Origin> own, List<Origin> other) {
    boolean changed = false;
    for (int slot = 0; slot < own.size(); slot++) {
      if (!own.get(slot).equals(other.get(slot)) && !own.get(slot).equals(Origin.UNKNOWN)) {
        own.set(slot, Origin.UNKNOWN);
        changed = true;
      }
    }
    return changed;
  }

  Origin variable(int slot) {
    return variables.get(slot);
  }

  void setVariable(int slot, Origin origin) {
    variables.set(slot, origin);
  }

  void push(Origin origin, int size) {
    stack.addAll(Collections.nCopies(size, origin));
  }

  /** Removes the top slots, and returns them in the order that they were pushed. */
  List<Origin> pop(int size) {
    List<Origin> top = top(size);
    List<Origin> popped = List.copyOf(top);
    top.clear();
    return popped;
  }

  void swap() {
    Collections.reverse(top(2));
  }

  /** Copies the top {@code size} slots, and puts the copy under the top {@code depth} slots. */
  void duplicate(int size, int depth) {
    stack.addAll(stack.size() - depth, List.copyOf(top(size)));
  }

  private List<Origin> top(int size) {
    return stack.subList(stack.size() - size, stack.size());
  }
}
