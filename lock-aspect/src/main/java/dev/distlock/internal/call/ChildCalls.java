package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.lifecycle.LateLocks;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.lifecycle.ShutdownNotice;
import dev.distlock.internal.lifecycle.StoppingThreads;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;

/**
 * The calls of a child context that uses its parent's node. That node outlives the child, so this
 * does for the child's calls what the node does for all at its own shutdown. It cuts long waits
 * short, and waits for the other calls before the child's beans are destroyed. Then it refuses
 * those that wait or come later, and takes the locks of the others.
 */
public final class ChildCalls implements SmartLifecycle, DisposableBean {

  /** The name of the bean that a child has in place of the node's. */
  public static final String BEAN = "distributedLockChildCalls";

  private enum State {
    /** The child is starting. Its beans can take locks already. */
    NEW,
    RUNNING,
    /** The child has begun to shut down, and its executors and web server are stopping. */
    SHUTTING_DOWN,
    /** The child's calls are being waited for, or have been. It may start again. */
    STOPPED,
    /** This is the end state. */
    CLOSED
  }

  private final LockRuntime node;
  private final ConfigurableApplicationContext child;

  /** How long Spring lets one of the child's phases take to stop. */
  private final Duration grace;

  private final Set<ChildCall> open = ConcurrentHashMap.newKeySet();
  private final AtomicReference<State> state = new AtomicReference<>(State.NEW);

  public ChildCalls(LockRuntime node, ConfigurableApplicationContext child) {
    this.node = node;
    this.child = child;
    grace = LockRuntime.graceOf(child);
  }

  /** Returns a future that ends as the call's wait for its keys does, unless the child closes. */
  CompletableFuture<?> ask(LockedCall call, Supplier<CompletableFuture<?>> acquisition) {
    var childCall = new ChildCall(call);
    // Before the look at the state, so that either this thread or the closing one sees to the call.
    open.add(childCall);
    childCall.over().thenRun(() -> open.remove(childCall));
    switch (requireNonNull(state.get())) {
      case NEW, RUNNING -> {}
      case SHUTTING_DOWN, STOPPED -> cutLongWaitShort(childCall);
      case CLOSED -> childCall.refuse();
    }
    return childCall.ask(acquisition);
  }

  /** The child may have closed between the call's win and its start, and found nothing to take. */
  void started(LockedCall call) {
    if (state.get() == State.CLOSED) {
      call.taken().forEach(KeyInUse::loseAtShutdown);
    }
  }

  /** The call keeps the time for one answer, since work that is finishing may need a free key. */
  private void cutLongWaitShort(ChildCall call) {
    if (!call.isWaiting()) {
      return;
    }
    Duration waitLeft = call.waitLeft();
    if (waitLeft.compareTo(grace) > 0) {
      call.refuseAfter(node.storeTimeout(), node.clock());
    } else if (call.isTick()) {
      // It would go on asking after its wait, since its node is not shutting down.
      call.refuseAfter(waitLeft.plus(node.storeTimeout()), node.clock());
    }
  }

  @Override
  public void start() {
    state.set(State.RUNNING);
  }

  /** Takes the {@link ShutdownNotice}. An executor would otherwise wait for our waiters. */
  public void shutdownBegan() {
    if (state.compareAndSet(State.RUNNING, State.SHUTTING_DOWN)) {
      open.forEach(this::cutLongWaitShort);
    }
  }

  /** Spring bounds the wait by the lifecycle timeout. */
  @Override
  public void stop(Runnable done) {
    stop();
    new LateLocks(BEAN, null).allowIn(child.getBeanFactory());
    node.whenDrained(cannotFinish -> state.get() != State.STOPPED || areAllOn(cannotFinish), done);
  }

  private boolean areAllOn(StoppingThreads threads) {
    return open.stream().allMatch(call -> call.dependsOn(threads));
  }

  @Override
  public void stop() {
    state.set(State.STOPPED);
    open.forEach(this::cutLongWaitShort);
  }

  @Override
  public void destroy() {
    state.set(State.CLOSED);
    // First, or a key that is taken from one call could pass to another that is still waiting.
    open.forEach(ChildCall::refuse);
    open.forEach(ChildCall::loseKeys);
  }

  @Override
  public boolean isRunning() {
    State now = state.get();
    return now == State.RUNNING || now == State.SHUTTING_DOWN;
  }

  @Override
  public int getPhase() {
    return LockRuntime.PHASE;
  }
}
