package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockHandle;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockOptions;
import dev.distlock.internal.Text;
import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.engine.NamedKeys;
import dev.distlock.internal.store.Clock.Alarm;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** A key as a {@link Lock}. Its state is the thread's, so all objects for one name are one lock. */
public final class ThreadLock implements Lock {

  private static final long LONGEST_WAIT = TimeLimits.LONGEST.toNanos();

  /** One {@code lock()} that has not been undone. The name may stand for another key by now. */
  record Locking(ThreadLock lock, Entry entry) {}

  private final CallFactory calls;
  private final String name;

  public ThreadLock(CallFactory calls, String name) {
    this.calls = calls;
    this.name = KeyLimits.checked(Collections.singletonList(name)).get(0);
  }

  @Override
  public void lock() {
    takeUninterruptibly(calls.named(name), Long.MAX_VALUE);
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    take(calls.named(name), Long.MAX_VALUE);
  }

  @Override
  public boolean tryLock() {
    return takeUninterruptibly(calls.named(name), 0);
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    return take(calls.named(name), Math.max(0, unit.toNanos(time)));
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
    Entry entry = calls.stack().locked.get().get(key.keys().get(0));
    if (entry != null) {
      entry.call.refuseIfLost();
    } else {
      entry = acquire(key, waitNanos);
    }
    if (entry != null) {
      entry.depth++;
      var lockings = calls.stack().lockings.get();
      lockings.computeIfAbsent(name, first -> new ArrayDeque<>(1)).push(new Locking(this, entry));
    }
    return entry != null;
  }

  /** One call's wait has a limit, so a longer wait is made in parts. */
  private @Nullable Entry acquire(NamedKeys key, long waitNanos) throws InterruptedException {
    Duration wait = Duration.ofNanos(Math.min(waitNanos, LONGEST_WAIT));
    LockRequest request = calls.request(key, LockOptions.defaults().withWaitTime(wait), null);
    LockedCall call = calls.create("DistributedLocks.asLock", List.of(request));
    try {
      if (call.tryEnter(null) == null) {
        return new Entry(call);
      }
    } catch (LockInterruptedException e) {
      Thread.interrupted();
      throw new InterruptedException(e.getMessage());
    }
    return waitNanos > LONGEST_WAIT ? acquire(key, waitNanos - LONGEST_WAIT) : null;
  }

  @Override
  public void unlock() {
    Deque<Locking> ofName = calls.stack().lockings.get().get(name);
    if (ofName == null) {
      throw new IllegalMonitorStateException(
          this
              + " was not locked by this thread. To free a lock from another thread, use a LockHandle");
    }
    Locking undone =
        ofName.stream().filter(each -> equals(each.lock)).findFirst().orElse(ofName.getFirst());
    ofName.remove(undone);
    if (ofName.isEmpty()) {
      calls.stack().lockings.get().remove(name);
    }
    if (--undone.entry.depth == 0) {
      undone.entry.close();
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

  /** This thread's hold on a key, from its first {@code lock()} to its last {@code unlock()}. */
  final class Entry {
    final LockedCall call;
    private final LockHandle handle;
    private volatile Alarm ownerCheck = Alarm.NONE;
    private long depth;

    private Entry(LockedCall call) {
      this.call = call;
      handle = CallHandle.owning(call);
      calls.stack().locked.get().put(call.keys.get(0), this);
      freeAtEndOf(Thread.currentThread());
    }

    /** No other thread may unlock, so the lock would be renewed for ever. */
    private void freeAtEndOf(Thread owner) {
      if (owner.isAlive() && call.isRunning()) {
        ownerCheck = calls.runtime().clock().after(SECONDS.toNanos(1), () -> freeAtEndOf(owner));
      } else if (call.isRunning()) {
        calls.callbacks().execute(() -> free(owner));
      }
    }

    private void free(Thread owner) {
      CallReport.LOG.warn(
          "%s is freed, as its thread %s has ended without unlock(). Unlock in a finally block"
              .formatted(ThreadLock.this, Text.quote(owner.getName())));
      calls.offTheEngine(call.release(null)).thenRun(() -> call.verdict(null));
    }

    private void close() {
      calls.stack().locked.get().remove(call.keys.get(0));
      ownerCheck.cancel();
      handle.close();
    }
  }
}
