package dev.distlock.internal.startup.selfcall;

import static dev.distlock.internal.startup.selfcall.Value.Kind.BEAN;
import static dev.distlock.internal.startup.selfcall.Value.Kind.NESTED_OBJECT;
import static dev.distlock.internal.startup.selfcall.Value.Kind.UNKNOWN;

import dev.distlock.internal.startup.selfcall.Member.Signature;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What is known of a method's arguments, by slot, and of the fields that it can read. */
record Values(List<Value> arguments, Map<Signature, Value> fields) {

  Values {
    arguments = List.copyOf(arguments);
    fields = Map.copyOf(fields);
  }

  /** Returns the values in a method of the bean where the search begins. */
  static Values atEntry(Member method) {
    List<Value> arguments = new ArrayList<>(List.of(BEAN));
    for (int slot = 1; slot <= method.parameterSlots().size(); slot++) {
      arguments.add(new Value.Parameter(slot));
    }
    return new Values(arguments, Map.of());
  }

  /** Returns the same fields, with the step's operands as the arguments. */
  Values passedTo(Step step) {
    return new Values(step.operands().stream().map(this::valueOf).toList(), fields);
  }

  Values withReceiver(Value receiver) {
    List<Value> changed = new ArrayList<>(arguments);
    changed.set(0, receiver);
    return new Values(changed, fields);
  }

  /** Returns the same arguments, with these fields added or replaced. */
  Values withFields(Map<Signature, Value> more) {
    Map<Signature, Value> changed = new HashMap<>(fields);
    changed.putAll(more);
    return new Values(arguments, changed);
  }

  Value argument(int slot) {
    return slot < arguments.size() ? arguments.get(slot) : UNKNOWN;
  }

  /** Returns whether a method with these arguments can reach the bean. */
  boolean leadToBean() {
    return arguments.contains(BEAN) || arguments.contains(NESTED_OBJECT);
  }

  private Value valueOf(Origin origin) {
    if (origin instanceof Origin.Argument argument) {
      return argument(argument.slot());
    }
    return origin instanceof Origin.Field read
        ? fields.getOrDefault(read.field(), UNKNOWN)
        : UNKNOWN;
  }
}
