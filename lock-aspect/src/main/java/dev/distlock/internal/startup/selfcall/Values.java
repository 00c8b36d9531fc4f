package dev.distlock.internal.startup.selfcall;

import java.util.List;
import java.util.Map;

/**
 * What is known of a method's arguments, by slot, and of the fields that it can read.
 *
 * <p>A value of 0 or more is the argument in that slot of the method where the search began.
 */
record Values(List<Integer> arguments, Map<String, Integer> fields) {

  static final int BEAN = 0;
  static final int UNKNOWN = -1;

  /** An object that has been given the bean, and whose class is nested in the bean's code. */
  static final int NESTED_OBJECT = -2;

  /** Returns the same fields, with the step's operands as the arguments. */
  Values passedTo(Step step) {
    return new Values(step.operands().stream().map(this::valueOf).toList(), fields);
  }

  int argument(int slot) {
    return slot < arguments.size() ? arguments.get(slot) : UNKNOWN;
  }

  private int valueOf(String tag) {
    return tag.startsWith(MethodFlow.ARGUMENT)
        ? argument(Integer.parseInt(tag.substring(1)))
        : fields.getOrDefault(tag, UNKNOWN);
  }
}
