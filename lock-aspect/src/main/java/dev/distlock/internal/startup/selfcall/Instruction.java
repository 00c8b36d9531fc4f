package dev.distlock.internal.startup.selfcall;

import java.util.List;

/**
 * One instruction of a method, reduced to what it does with values and where it goes next. Other
 * instructions are named by their index in the method.
 *
 * @param next the instruction after this one, the target of a jump, or a switch's default
 * @param cases the other targets of a switch
 * @param handlers the catch and finally blocks that cover this instruction
 * @param line in the source, or -1 as in a {@link StackTraceElement}
 */
record Instruction(
    Effect effect, List<Integer> next, List<Integer> cases, List<Integer> handlers, int line) {

  /** All sizes count slots of the stack. As in the JVM, a long or double takes two. */
  sealed interface Effect {}

  /** Pushes a local variable. */
  record Load(int variable, int size) implements Effect {}

  /** Pops into a local variable. */
  record Store(int variable, int size) implements Effect {}

  /** Adds to a local variable, as {@code i++} does. */
  record Increment(int variable) implements Effect {}

  /** Exchanges the two top slots. */
  record Swap() implements Effect {}

  /** Copies the top {@code size} slots, and puts the copy under the top {@code depth} slots. */
  record Duplicate(int size, int depth) implements Effect {}

  /** Leaves the value as it is. */
  record Cast() implements Effect {}

  /** Replaces an object with one of its fields. */
  record ReadField(Member field, int size) implements Effect {}

  /** Hands values to other code, and so becomes a {@link Step}. */
  record Use(Step.Action action, int pops, int pushes) implements Effect {}

  /** Any other instruction, such as arithmetic, a comparison, a constant or {@code new}. */
  record Compute(int pops, int pushes) implements Effect {}
}
