package dev.distlock.internal.startup.selfcall;

import java.util.List;
import java.util.regex.Pattern;

/**
 * A point at which a method hands values to other code.
 *
 * @param operands the origin of each slot, the receiver first
 * @param result the origin of what the step gives, which for a constructor is the new object
 */
record Step(Action action, List<Origin> operands, Origin result, int line) {

  sealed interface Action {}

  /** Calls a method, now or from a lambda. */
  record Call(Dispatch dispatch, Member method) implements Action {

    boolean isLambda() {
      return dispatch == Dispatch.LAMBDA;
    }
  }

  /** Stores the second operand in a field of the first. */
  record SetField(Member field) implements Action {}

  /** Stores a value in an array or a static field, where the search cannot follow it. */
  record SetElsewhere() implements Action {}

  /** Returns an object. */
  record Return() implements Action {}

  /** How a call reaches its method. */
  enum Dispatch {
    /** A static method, or the override that the receiver's class has. */
    ORDINARY,

    /** Exactly the named method: a constructor, one called on {@code super}, or a private one. */
    EXACT,

    /** The step makes a lambda that will call the method. Its operands are what that captures. */
    LAMBDA
  }

  /** Returns whether the step constructs an object other than {@code this}. */
  boolean createsObject() {
    return callsConstructor() && !hasThisAsReceiver();
  }

  /**
   * Returns whether the step is a constructor's call of {@code this(...)} or {@code super(...)}.
   */
  boolean continuesConstruction() {
    return callsConstructor() && hasThisAsReceiver();
  }

  boolean makesLambda() {
    return action instanceof Call call && call.isLambda();
  }

  /** Returns whether the step calls one of the methods. See {@link Member#matches}. */
  boolean calls(Pattern methods) {
    return action instanceof Call call && call.method().matches(methods);
  }

  private boolean callsConstructor() {
    return action instanceof Call call && call.method().isConstructor();
  }

  private boolean hasThisAsReceiver() {
    return !operands.isEmpty() && operands.get(0).equals(Origin.THIS);
  }
}
