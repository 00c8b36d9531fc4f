package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.startup.selfcall.HeldLock.Until;
import dev.distlock.internal.startup.selfcall.Step.Call;
import dev.distlock.internal.startup.selfcall.Step.Return;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a lambda in one method runs before the method's lock ends. It does only if it is
 * handed to code that is listed here, and to nothing else.
 */
final class Callbacks {

  /** Methods that have run their callback, or the pipeline that they end, when they return. */
  private static final Pattern RUNS =
      Pattern.compile(
          """
          ( java/(lang/Iterable|util/.*)\\.(forEach|removeIf|replaceAll|sort\\(|compute|merge)
          | java/util/Optional\\w*\\.(ifPresent|map|flatMap|filter|or)
          | java/util/stream/\\w*Stream\\.\\w+\\(.*\\)(?!Ljava/util/(stream/|.*[Ii]terator))
          | java/util/concurrent/CompletableFuture\\.(join|get)\\(\\)
          | reactor/core/publisher/(Mono|Flux)\\.block\\w*\\(\\)
          | org/springframework/.*/(Transaction|Retry)(Template|Operations)\\.execute
          | kotlin/sequences/SequencesKt\\.(to[A-Z]|count|first|last|sum)
          | kotlinx/coroutines/\\w+\\.(withContext|withTimeout|runBlocking|(coroutine|supervisor)Scope)
          | kotlinx/coroutines/flow/Flow(Kt)?\\.(collect|emitAll|to[A-Z]|count|first|last|single)
          ).*
          """,
          Pattern.COMMENTS);

  /** Methods that put their callback into a pipeline, which runs it before the pipeline ends. */
  private static final Pattern CHAINS =
      Pattern.compile(
          """
          ( java/util/stream/
          | java/util/concurrent/Complet\\w+\\.((run|supply)Async|then|handle|whenComplete|exceptionally)
          | reactor/core/publisher/(Mono|Flux)\\.
              (?!doFinally|doAfter|doOnCancel|cache|share|replay|publish\\(|subscribe(With)?\\()
          | kotlin/sequences/SequencesKt\\.
          | kotlinx/coroutines/flow/FlowKt\\.(?!(launch|share|state|produce)In)
          | .*\\$\\$inlined\\$.*\\.<init>
          ).*
          """,
          Pattern.COMMENTS);

  /** Methods whose pipeline also waits for the one that their callback returns. */
  private static final Pattern FLATTENS =
      Pattern.compile(".*\\.(flatMap|concatMap|defer|onErrorResume|thenCompose).*");

  /** Methods that start a coroutine, for which the scope in their first operand waits. */
  private static final Pattern LAUNCHES =
      Pattern.compile("kotlinx/coroutines/BuildersKt\\.(launch|async).*");

  private final List<Step> steps;
  private final HeldLock held;

  /** Takes a method's steps, and the lock under which they run. */
  Callbacks(List<Step> steps, HeldLock held) {
    this.steps = steps;
    this.held = held;
  }

  /** Returns the lock under which the code runs that the step calls, or null if it may be over. */
  @Nullable HeldLock heldDuring(Step call) {
    boolean runsLater = call.makesLambda() || call.createsObject();
    if (runsLater && !runsInTime(call)) {
      return null;
    }
    return new HeldLock(held.entry(), awaitsResultOf(call) ? Until.RESULT_ENDS : Until.RETURN);
  }

  /** Returns whether the lock also lasts for a pipeline that the called code returns. */
  private boolean awaitsResultOf(Step call) {
    if (call.createsObject() || !runsInTime(call)) {
      return false;
    }
    return !call.makesLambda() || usesOf(call.result()).allMatch(use -> use.calls(FLATTENS));
  }

  /** Returns whether the lambda or pipeline that the step makes has run when the lock ends. */
  private boolean runsInTime(Step step) {
    List<Step> uses = usesOf(step.result()).toList();
    return !uses.isEmpty() && uses.stream().allMatch(use -> runsInTime(step.result(), use));
  }

  private boolean runsInTime(Origin callback, Step use) {
    if (use.action() instanceof Return) {
      return held.until() == Until.RESULT_ENDS;
    }
    if (!(use.action() instanceof Call call)
        || call.isLambda()
        || takesAsData(call.method(), use.operands(), callback)) {
      return false;
    }
    return use.calls(RUNS)
        || (use.calls(CHAINS) && runsInTime(use))
        || (use.calls(LAUNCHES) && use.operands().get(0).equals(KotlinCode.SCOPE_OF_BLOCK));
  }

  /** A parameter of type Object takes data, as in {@code Stream.of(task)}, and does not run it. */
  private static boolean takesAsData(Member method, List<Origin> operands, Origin callback) {
    List<String> parameters = method.parameterSlots();
    int receivers = operands.size() - parameters.size();
    int slot = operands.indexOf(callback) - receivers;
    return slot >= 0 && parameters.get(slot).equals(Member.OBJECT);
  }

  /** Leaves out the call of an object's own constructor, which has that object as an operand. */
  private Stream<Step> usesOf(Origin value) {
    return steps.stream()
        .filter(step -> step.operands().contains(value) && !step.result().equals(value));
  }
}
