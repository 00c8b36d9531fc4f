package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockHandle;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockOptions;
import dev.distlock.internal.Text;
import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.engine.NamedKeys;
import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** A key as a {@link Lock}. Its state is the thread's, so all objects for one name are one lock. */
public final class ThreadLock implements Lock {

  private static final long LONGEST_WAIT = TimeLimits.LONGEST.toNanos();

  /** One thread's hold on a key. */
  static final class Entry {
    final LockedCall call;
    final LockHandle handle;
    private final Thread owner = Thread.currentThread();
    private long depth;
    private volatile Clock.Alarm ownerCheck = Clock.Alarm.NONE;

    private Entry(LockedCall call, LockHandle handle) {
      this.call = call;
      this.handle = handle;
    }
  }

  /** One {@code lock()} that has not been undone. The name may stand for another key by then. */
  record Locking(ThreadLock lock, Entry entry) {}

  private final CallFactory calls;
  private final String name;

  public ThreadLock(CallFactory calls, String name) {
    this.calls = calls;
    this.name = KeyLimits.checked(Collections.singletonList(name)).get(0);
  }

  @Override
  public void lock() {
    NamedKeys key = key();
    while (!takeUninterruptibly(key, LONGEST_WAIT)) {
      // One wait has a limit, but this method has none.
    }
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    NamedKeys key = key();
    while (!take(key, LONGEST_WAIT)) {
      // As in lock().
    }
  }

  @Override
  public boolean tryLock() {
    return takeUninterruptibly(key(), 0);
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    return take(key(), Math.max(0, Math.min(unit.toNanos(time), LONGEST_WAIT)));
  }

  private NamedKeys key() {
    return calls.named(List.of(name));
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
    Entry entry = calls.stack().threadLocks().get(key.keys().get(0));
    if (entry != null && !entry.call.isHeld()) {
      throw entry.call.cutShort();
    }
    entry = entry != null ? entry : acquire(key, waitNanos);
    if (entry != null) {
      entry.depth++;
      calls.stack().lockings().push(new Locking(this, entry));
    }
    return entry != null;
  }

  private @Nullable Entry acquire(NamedKeys key, long waitNanos) throws InterruptedException {
    LockOptions options = LockOptions.defaults().withWaitTime(Duration.ofNanos(waitNanos));
    LockedCall call =
        calls.create("DistributedLocks.asLock", List.of(calls.request(key, options, null)));
    try {
      if (!call.tryEnter()) {
        return null;
      }
    } catch (LockInterruptedException e) {
      Thread.interrupted();
      throw new InterruptedException(e.getMessage());
    }
    CallStack stack = calls.stack();
    var entry = new Entry(call, CallHandle.owning(call, stack, true));
    stack.threadLocks().put(call.keys.get(0), entry);
    freeWhenOwnerEnds(entry);
    return entry;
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
    Deque<Locking> lockings = calls.stack().lockings();
    Optional<Locking> latest =
        lockings.stream()
            .filter(each -> each.lock.equals(this))
            .findFirst()
            .or(() -> lockings.stream().filter(each -> each.lock.name.equals(name)).findFirst());
    if (latest.isEmpty()) {
      throw new IllegalMonitorStateException(
          this
              + " was not locked by this thread. To free a lock from another thread, use a LockHandle");
    }
    lockings.remove(latest.get());
    Entry entry = latest.get().entry;
    if (--entry.depth == 0) {
      calls.stack().threadLocks().remove(entry.call.keys.get(0));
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
    return "Lock " + Text.quote(name);
  }
}
