package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.startup.selfcall.Instruction.Effect;
import dev.distlock.internal.startup.selfcall.Instruction.ReadField;
import dev.distlock.internal.startup.selfcall.Member.Signature;
import dev.distlock.internal.startup.selfcall.Step.Action;
import dev.distlock.internal.startup.selfcall.Step.Call;
import dev.distlock.internal.startup.selfcall.Step.SetField;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What the search needs to know of the code that Kotlin's compiler writes.
 *
 * <p>A suspend function saves its variables in an object, and is entered again after each
 * suspension. The search reads it as if it ran straight through, so that it loses no variable.
 */
final class KotlinCode {

  /** The field in which a builder such as {@code withContext} gives its block the scope. */
  static final Origin SCOPE_OF_BLOCK = new Origin.Field(new Signature("L$0", Member.OBJECT));

  private static final String COROUTINES = "kotlin.coroutines.jvm.internal.";

  /** The field that says at which suspension a coroutine is to go on. */
  private static final Signature LABEL = new Signature("label", "I");

  /** The class that a coroutine asks for its "suspended" constant, before it reads the label. */
  private static final Pattern ASKS_FOR_SUSPENDED =
      Pattern.compile("kotlin/coroutines/intrinsics/IntrinsicsKt\\..*");

  private static final Pattern NULL_CHECKS_AND_SPILLING =
      Pattern.compile("kotlin/(jvm/internal/Intrinsics|.*/SpillingKt)\\..*");

  private static final Pattern SAVED_VARIABLE = Pattern.compile("L\\$\\d+");

  private KotlinCode() {}

  /** Returns whether the method exists only to enter a suspend function or lambda again. */
  static boolean onlyResumes(String superclass, String method) {
    return switch (method) {
      case "invokeSuspend" -> superclass.equals(COROUTINES + "ContinuationImpl");
      case "create", "invoke" -> superclass.equals(COROUTINES + "SuspendLambda");
      default -> false;
    };
  }

  /**
   * Returns whether a switch is the one by which a coroutine finds where it was suspended.
   *
   * @param lastStep the last step before the switch
   * @param subject the instruction that gives the value to switch on
   */
  static boolean isResumingSwitch(Step lastStep, Effect subject) {
    return lastStep.calls(ASKS_FOR_SUSPENDED)
        && subject instanceof ReadField read
        && LABEL.equals(read.field().signature());
  }

  /**
   * Returns whether the action only checks for null, or saves a variable across a suspension. Were
   * that to count as a use, a lambda would seem to be handed to code that may run it later.
   */
  static boolean isBookkeeping(Action action) {
    if (action instanceof SetField store) {
      return SAVED_VARIABLE.matcher(store.field().name()).matches();
    }
    return action instanceof Call call && call.method().matches(NULL_CHECKS_AND_SPILLING);
  }

  /**
   * Returns whether all the method does is call the function of its name with default arguments.
   */
  static boolean isOverload(Body body) {
    List<Member> called = new ArrayList<>();
    for (Step step : body.steps()) {
      if (step.action() instanceof Call call) {
        called.add(call.method());
      }
    }
    return called.size() == 1 && called.get(0).name().equals(body.name() + "$default");
  }
}
