package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockHandle;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockOptions;
import dev.distlock.internal.Text;
import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.engine.Refusal;
import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** A key as a {@link Lock}. Its state is the thread's, so all objects for one key are one lock. */
public final class ThreadLock implements Lock {

  private static final long LONGEST_WAIT = TimeLimits.LONGEST.toNanos();

  /** One thread's hold on the key, and how many unlocks it takes to end it. */
  static final class Entry {
    final LockedCall call;
    final LockHandle handle;
    private final Thread owner = Thread.currentThread();
    private long depth = 1;
    private volatile Clock.Alarm ownerCheck = Clock.Alarm.NONE;

    private Entry(LockedCall call, LockHandle handle) {
      this.call = call;
      this.handle = handle;
    }
  }

  private final CallFactory calls;
  private final String key;

  public ThreadLock(CallFactory calls, String key) {
    this.calls = calls;
    this.key = KeyLimits.checked(Collections.singletonList(key)).get(0);
  }

  @Override
  public void lock() {
    boolean locked = false;
    while (!locked) {
      locked = takeUninterruptibly(LONGEST_WAIT);
    }
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    boolean locked = false;
    while (!locked) {
      locked = take(LONGEST_WAIT);
    }
  }

  @Override
  public boolean tryLock() {
    return takeUninterruptibly(0);
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    return take(Math.max(0, Math.min(unit.toNanos(time), LONGEST_WAIT)));
  }

  private boolean takeUninterruptibly(long waitNanos) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return take(waitNanos);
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

  private boolean take(long waitNanos) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    Entry entry = calls.stack().threadLocks().get(key);
    if (entry == null) {
      return acquire(waitNanos);
    }
    if (!entry.call.isHeld()) {
      throw entry.call.cutShort();
    }
    entry.depth++;
    return true;
  }

  private boolean acquire(long waitNanos) throws InterruptedException {
    LockOptions options = LockOptions.defaults().withWaitTime(Duration.ofNanos(waitNanos));
    LockedCall call = calls.create("DistributedLocks.asLock", List.of(key), options);
    try {
      call.enter(null);
    } catch (Refusal refusal) {
      if (refusal.isBusy()) {
        return false;
      }
      throw call.explain(refusal);
    } catch (LockInterruptedException e) {
      Thread.interrupted();
      throw new InterruptedException(e.getMessage());
    }
    CallStack stack = calls.stack();
    var entry = new Entry(call, CallHandle.owning(call, stack, true));
    stack.threadLocks().put(key, entry);
    freeWhenOwnerEnds(entry);
    return true;
  }

  /** No other thread may unlock, so the lock would be renewed for ever. */
  private void freeWhenOwnerEnds(Entry entry) {
    if (entry.owner.isAlive() && entry.call.isRunning()) {
      Clock clock = calls.runtime.clock();
      entry.ownerCheck = clock.at(clock.now() + SECONDS.toNanos(1), () -> freeWhenOwnerEnds(entry));
    } else if (entry.call.isRunning()) {
      calls.callbacks().execute(() -> free(entry));
    }
  }

  private void free(Entry abandoned) {
    CallReport.LOG.warn(
        "%s is freed, as its thread %s has ended without unlock(). Unlock in a finally block"
            .formatted(this, Text.quote(abandoned.owner.getName())));
    abandoned.call.release().thenRunAsync(() -> abandoned.call.verdict(null), calls.callbacks());
  }

  @Override
  public void unlock() {
    Entry entry = calls.stack().threadLocks().get(key);
    if (entry == null) {
      throw new IllegalMonitorStateException(
          this
              + " was not locked by this thread. To free a lock from another thread, use a LockHandle");
    }
    if (--entry.depth == 0) {
      calls.stack().threadLocks().remove(key);
      entry.ownerCheck.cancel();
      entry.handle.close();
    }
  }

  @Override
  public Condition newCondition() {
    throw new UnsupportedOperationException("A distributed lock has no conditions");
  }

  @Override
  public String toString() {
    return "Lock " + Text.quote(key);
  }
}
