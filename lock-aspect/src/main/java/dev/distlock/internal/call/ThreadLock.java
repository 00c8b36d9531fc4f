package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockHandle;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockOptions;
import dev.distlock.internal.Text;
import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.engine.NamedKeys;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.function.Predicate;

/** A key as a {@link Lock}. Its state is the thread's, so all objects for one name are one lock. */
public final class ThreadLock implements Lock {

  private static final long LONGEST_WAIT = TimeLimits.LONGEST.toNanos();

  /**
   * One {@code lock()} that has not been undone. Those of one key share their call and handle. The
   * lock's name may stand for another key by now.
   */
  record Locking(ThreadLock lock, String key, LockedCall call, LockHandle handle) {}

  private final CallFactory calls;
  private final String name;

  public ThreadLock(CallFactory calls, String name) {
    this.calls = calls;
    this.name = KeyLimits.checked(Collections.singletonList(name)).get(0);
  }

  @Override
  public void lock() {
    NamedKeys key = calls.named(name);
    while (!takeUninterruptibly(key, LONGEST_WAIT)) {
      // One wait has a limit, but this method has none.
    }
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    NamedKeys key = calls.named(name);
    while (!take(key, LONGEST_WAIT)) {
      // As in lock().
    }
  }

  @Override
  public boolean tryLock() {
    return takeUninterruptibly(calls.named(name), 0);
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    return take(calls.named(name), Math.max(0, Math.min(unit.toNanos(time), LONGEST_WAIT)));
  }

  private boolean takeUninterruptibly(NamedKeys key, long waitNanos) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return take(key, waitNanos);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private boolean take(NamedKeys key, long waitNanos) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    Locking outer = latest(each -> each.key.equals(key.keys().get(0))).orElse(null);
    if (outer == null) {
      return acquire(key, waitNanos);
    }
    outer.call.refuseIfLost();
    calls.stack().lockings().push(new Locking(this, outer.key, outer.call, outer.handle));
    return true;
  }

  private Optional<Locking> latest(Predicate<Locking> wanted) {
    return calls.stack().lockings().stream().filter(wanted).findFirst();
  }

  private boolean acquire(NamedKeys key, long waitNanos) throws InterruptedException {
    LockOptions options = LockOptions.defaults().withWaitTime(Duration.ofNanos(waitNanos));
    LockedCall call =
        calls.create("DistributedLocks.asLock", List.of(calls.request(key, options, null)));
    try {
      if (!call.tryEnter()) {
        return false;
      }
    } catch (LockInterruptedException e) {
      Thread.interrupted();
      throw new InterruptedException(e.getMessage());
    }
    LockHandle handle = CallHandle.owning(call);
    calls.stack().lockings().push(new Locking(this, call.keys.get(0), call, handle));
    freeWhenOwnerEnds(call, Thread.currentThread());
    return true;
  }

  /** No other thread may unlock, so the lock would be renewed for ever. */
  private void freeWhenOwnerEnds(LockedCall call, Thread owner) {
    if (owner.isAlive() && call.isRunning()) {
      calls.runtime().clock().after(SECONDS.toNanos(1), () -> freeWhenOwnerEnds(call, owner));
    } else if (call.isRunning()) {
      calls.callbacks().execute(() -> free(call, owner));
    }
  }

  private void free(LockedCall abandoned, Thread owner) {
    CallReport.LOG.warn(
        "%s is freed, as its thread %s has ended without unlock(). Unlock in a finally block"
            .formatted(this, Text.quote(owner.getName())));
    abandoned.release().thenRunAsync(() -> abandoned.verdict(null), calls.callbacks());
  }

  @Override
  public void unlock() {
    Locking undone =
        latest(each -> each.lock.equals(this))
            .or(() -> latest(each -> each.lock.name.equals(name)))
            .orElse(null);
    if (undone == null) {
      throw new IllegalMonitorStateException(
          this
              + " was not locked by this thread. To free a lock from another thread, use a LockHandle");
    }
    calls.stack().lockings().remove(undone);
    if (latest(each -> each.key.equals(undone.key)).isEmpty()) {
      undone.handle.close();
    }
  }

  @Override
  public Condition newCondition() {
    throw new UnsupportedOperationException("A distributed lock has no conditions");
  }

  @Override
  public String toString() {
    return "Lock " + Text.quote(name);
  }
}
