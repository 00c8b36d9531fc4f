package dev.distlock.internal.aspect;

import dev.distlock.DistributedLockException;
import dev.distlock.internal.Waits;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.declaration.ResultKind;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.ClassUtils;

/** Runs a locked method on its caller's thread, which a loss of the lock interrupts. */
final class BlockingBody {

  private static final boolean REACTOR =
      ClassUtils.isPresent("reactor.core.publisher.Flux", BlockingBody.class.getClassLoader());

  private BlockingBody() {}

  static @Nullable Object run(CallStack stack, LockedCall call, Invocation invocation)
      throws Throwable {
    Interrupter interrupter = new Interrupter();
    call.losses().arm(interrupter);
    try {
      Object result = stack.run(call, invocation.joinPoint()::proceed);
      if (REACTOR && result instanceof Publisher) {
        throw cannotCoverPublisher(call, invocation);
      }
      if (invocation.declaration().resultKind() == ResultKind.ASYNC_FUTURE
          && result instanceof Future<?> work
          && !(result instanceof CompletionStage)) {
        // Such a future cannot call back, and the @Async worker is about to block on it anyway.
        awaitEnd(work, call);
      }
      return result;
    } finally {
      call.losses().disarm();
      if (interrupter.takeBack()) {
        // An outer call that has lost its lock too was relying on the same flag.
        call.enclosing().forEach(outer -> outer.losses().stopAgain());
      }
    }
  }

  /** Locking again at the subscription would let another holder in between the two halves. */
  private static DistributedLockException cannotCoverPublisher(
      LockedCall call, Invocation invocation) {
    return new DistributedLockException(
        call.keys().get(0),
        "cannot cover the publisher that %s returned. Declare its return type as Mono or Flux"
            .formatted(invocation.declaration().name()),
        null);
  }

  /** Cancelling the {@code @Async} call interrupts this thread, but does not end the work. */
  private static void awaitEnd(Future<?> work, LockedCall call) throws InterruptedException {
    try {
      Waits.awaitForeign(work);
    } catch (InterruptedException e) {
      if (!call.isHeld()) {
        throw e;
      }
      awaitEnd(work, call);
      Thread.currentThread().interrupt();
    }
  }
}
