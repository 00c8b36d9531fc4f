package dev.distlock.internal.call;

import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.Waits;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.lifecycle.StoppingThreads;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;

/**
 * The calls of a child context that uses its parent's node. That node outlives the child, so this
 * does for the child's calls what the node does for all at its own shutdown: it waits for them
 * before the child's beans are destroyed, and then takes the locks of those that remain.
 */
public final class ChildCalls implements SmartLifecycle, DisposableBean {

  private final Set<LockedCall> open = ConcurrentHashMap.newKeySet();
  private volatile boolean running;
  private volatile boolean destroyed;

  void add(LockedCall call) {
    open.add(call);
    call.finished().thenRun(() -> open.remove(call));
  }

  @Override
  public void start() {
    running = true;
  }

  /** Spring bounds the wait by the lifecycle timeout. */
  @Override
  public void stop(Runnable done) {
    stop();
    StoppingThreads cannotFinish = new StoppingThreads();
    Runnable drain =
        () -> {
          Waits.poll(() -> running || destroyed || areAllOn(cannotFinish), TimeLimits.LONGEST);
          done.run();
        };
    Thread thread = new Thread(drain, "distributed-lock-child");
    thread.setDaemon(true);
    thread.start();
  }

  private boolean areAllOn(StoppingThreads threads) {
    return open.stream().allMatch(call -> call.holder().dependsOn(threads));
  }

  @Override
  public void stop() {
    running = false;
  }

  /** A key that a call has only re-entered is the parent's, and is left alone. */
  @Override
  public void destroy() {
    destroyed = true;
    for (LockedCall call : open) {
      call.held().stream().filter(key -> key.wasTakenBy(call)).forEach(KeyInUse::loseAtShutdown);
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return LockRuntime.PHASE;
  }
}
