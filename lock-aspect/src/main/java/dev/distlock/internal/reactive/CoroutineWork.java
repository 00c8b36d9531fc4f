package dev.distlock.internal.reactive;

import dev.distlock.internal.call.LockedCall;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.JobKt;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.future.FutureKt;

/**
 * Follows the coroutine that runs a locked body. Cancelling its publisher only asks it to stop, so
 * the call keeps its keys until the coroutine and its children have ended, and guards the blocking
 * commits that they make on any dispatcher.
 */
final class CoroutineWork extends AbstractCoroutineContextElement
    implements ThreadContextElement<Runnable> {

  private static final CoroutineContext.Key<CoroutineWork> KEY = new CoroutineContext.Key<>() {};

  private final LockedCall call;
  private final PublisherWork work;
  private final AtomicBoolean begun = new AtomicBoolean();
  private final Set<Job> running = ConcurrentHashMap.newKeySet();

  CoroutineWork(PublisherCall locked) {
    super(KEY);
    call = locked.call();
    work = locked.work();
  }

  /** Returns the flow as this work, to be collected at once by the coroutine with that context. */
  <T> Flow<T> run(Flow<T> body, CoroutineContext context) {
    if (!follow(context)) {
      throw new CancellationException("The flow was cancelled before it began");
    }
    call.bodyBegan();
    return FlowKt.onCompletion(
        FlowKt.flowOn(body, this),
        (collector, failure, next) -> {
          if (JobKt.isActive(context)) {
            call.bodyEnded(failure);
          }
          return Unit.INSTANCE;
        });
  }

  /**
   * Returns whether the coroutine is part of the work. The first to come here is the body. Others
   * need not be its children: Spring starts a new one for each call through a proxy.
   */
  private boolean follow(CoroutineContext context) {
    boolean isBody = !begun.getAndSet(true);
    Job job = context.get(Job.Key);
    if (job != null && running.add(job)) {
      CompletableFuture<?> ended = new CompletableFuture<>();
      ended.thenRun(() -> running.remove(job));
      if (work.lastUntil(ended)) {
        FutureKt.asCompletableFuture(job).whenComplete((unit, failure) -> ended.complete(null));
      } else {
        ended.complete(null);
        if (isBody) {
          job.cancel(new CancellationException("The call ended before its body began"));
        }
      }
    }
    return job != null && running.contains(job);
  }

  @Override
  public Runnable updateThreadContext(CoroutineContext context) {
    return follow(context) ? work.enterThread() : () -> {};
  }

  @Override
  public void restoreThreadContext(CoroutineContext context, Runnable leaveThread) {
    leaveThread.run();
  }
}
