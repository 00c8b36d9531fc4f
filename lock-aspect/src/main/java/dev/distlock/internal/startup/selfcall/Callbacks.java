package dev.distlock.internal.startup.selfcall;

import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.aspectj.apache.bcel.Constants;
import org.aspectj.apache.bcel.generic.Type;

/**
 * Decides whether a lambda in one method runs before the method's lock ends. It does only if it is
 * handed to code that is listed here, and to nothing else.
 *
 * @param resultAwaited whether the lock is held until the method's future, publisher or flow ends
 */
record Callbacks(List<Step> steps, boolean resultAwaited) {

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

  private static final Pattern LAUNCHES =
      Pattern.compile("kotlinx/coroutines/BuildersKt\\.(launch|async).*");

  /** The field in which a builder such as {@code withContext} gives its block the scope. */
  private static final String OWN_SCOPE = MethodFlow.FIELD + "L$0:Ljava/lang/Object;";

  /** Returns whether the lambda or pipeline that the step makes has run when the lock ends. */
  boolean runsInTime(Step step) {
    List<Step> uses = uses(step.result()).toList();
    return !uses.isEmpty() && uses.stream().allMatch(use -> runsInTime(step.result(), use));
  }

  /** Returns whether the lock also lasts for the pipeline that the step's method returns. */
  boolean awaitsResultOf(Step step) {
    return runsInTime(step)
        && (step.opcode() != Constants.INVOKEDYNAMIC
            || uses(step.result()).allMatch(use -> use.matches(FLATTENS)));
  }

  private boolean runsInTime(String tag, Step use) {
    if (use.opcode() == Constants.ARETURN) {
      return resultAwaited;
    }
    if (!use.isCall() || use.opcode() == Constants.INVOKEDYNAMIC || takesAsData(tag, use)) {
      return false;
    }
    return use.matches(RUNS)
        || (use.matches(CHAINS) && runsInTime(use))
        || (use.matches(LAUNCHES) && use.operands().get(0).equals(OWN_SCOPE));
  }

  /** A parameter of type Object takes data, as in {@code Stream.of(task)}, and does not run it. */
  private static boolean takesAsData(String tag, Step call) {
    List<Type> slots =
        Stream.of(Type.getArgumentTypes(call.member().substring(call.member().indexOf('('))))
            .flatMap(type -> Collections.nCopies(type.getSize(), type).stream())
            .toList();
    int slot = call.operands().indexOf(tag) - (call.operands().size() - slots.size());
    return slot >= 0 && slots.get(slot).equals(Type.OBJECT);
  }

  private Stream<Step> uses(String tag) {
    return steps.stream()
        .filter(step -> step.operands().contains(tag) && !step.result().equals(tag));
  }
}
