package dev.distlock.internal.reactive;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.reactivestreams.Publisher;
import reactor.core.Scannable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * What one of Reactor's operators means to a locked publisher. Reactor's operator classes are not
 * public, so this goes by their names, and is the only class that knows them.
 */
public enum OperatorKind {
  /** It may be the operator through which Spring looks a reactive transaction up. */
  LOOK_UP,
  /** It runs its source on a scheduler. */
  SUBSCRIBE_ON,
  /** It runs its subscriber on a scheduler, as {@code publishOn} and {@code delay} do. */
  SIGNAL_ON,
  OTHER;

  private static final String SUBSCRIBE_ON_NAME = "SubscribeOn";

  /** The one that does not name its scheduler when it is scanned. */
  private static final String PARALLEL_RUN_ON = "ParallelRunOn";

  private static final String LOOK_UP_NAME = "MonoDeferContextual";

  /** An earlier hook, such as a tracer's, may have put any operator inside one of these. */
  private static final Set<String> WRAPPERS =
      Set.of(
          "MonoLift",
          "MonoLiftFuseable",
          "MonoOnAssembly",
          "FluxLift",
          "FluxLiftFuseable",
          "FluxOnAssembly",
          "ParallelLift",
          "ParallelLiftFuseable");

  static OperatorKind of(Publisher<?> operator) {
    String name = operator.getClass().getSimpleName();
    Scannable scanned = Scannable.from(operator);
    boolean isForeign = operator instanceof Mono<?> mono && isForeign(mono);
    if ((isForeign || WRAPPERS.contains(name))
        && scanned.scanUnsafe(Scannable.Attr.PARENT) instanceof Publisher<?> wrapped) {
      OperatorKind inside = of(wrapped);
      // A foreign class must not be lifted, as SIGNAL_ON would do. TransactionHook says why.
      if (!isForeign || inside == SUBSCRIBE_ON) {
        return inside;
      }
    }
    if (isForeign || name.equals(LOOK_UP_NAME)) {
      return LOOK_UP;
    }
    Object scheduler = scanned.scanUnsafe(Scannable.Attr.RUN_ON);
    if (name.contains(SUBSCRIBE_ON_NAME) && !Schedulers.immediate().equals(scheduler)) {
      return SUBSCRIBE_ON;
    }
    return scheduler instanceof Scheduler || name.equals(PARALLEL_RUN_ON) ? SIGNAL_ON : OTHER;
  }

  /** Another hook may have hidden a look-up in a class of its own. */
  private static boolean isForeign(Mono<?> operator) {
    return !operator.getClass().getPackageName().equals(Mono.class.getPackageName());
  }

  /** Returns the classes that this relies on, for the check at start-up and for native images. */
  public static List<String> classNames() {
    List<String> names = new ArrayList<>(WRAPPERS);
    names.add(LOOK_UP_NAME);
    names.add(PARALLEL_RUN_ON);
    for (String pattern : List.of("Mono%s", "Mono%sCallable", "Flux%s", "Flux%sCallable")) {
      names.add(pattern.formatted(SUBSCRIBE_ON_NAME));
    }
    return names.stream().map(name -> Mono.class.getPackageName() + "." + name).toList();
  }
}
