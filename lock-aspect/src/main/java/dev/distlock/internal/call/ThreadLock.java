package dev.distlock.internal.call;

import dev.distlock.LockInterruptedException;
import dev.distlock.LockOptions;
import dev.distlock.internal.Text;
import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.engine.NamedKeys;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** A key as a {@link Lock}. Its state is the thread's, so all objects for one name are one lock. */
public final class ThreadLock implements Lock {

  private static final long LONGEST_WAIT = TimeLimits.LONGEST.toNanos();

  private final CallFactory calls;
  private final String name;

  public ThreadLock(CallFactory calls, String name) {
    this.calls = calls;
    this.name = KeyLimits.checked(Collections.singletonList(name)).get(0);
  }

  @Override
  public void lock() {
    takeUninterruptibly(key(), Long.MAX_VALUE);
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    take(key(), Long.MAX_VALUE);
  }

  @Override
  public boolean tryLock() {
    return takeUninterruptibly(key(), 0);
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    return take(key(), Math.max(0, unit.toNanos(time)));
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
    Optional<ThreadKey> held = calls.threadLocks().find(key.keys().get(0));
    if (held.isPresent()) {
      StackRoom.require();
      held.get().call().refuseIfLost();
    } else {
      held = acquire(key, waitNanos);
    }
    held.ifPresent(taken -> calls.threadLocks().locked(this, taken));
    return held.isPresent();
  }

  /** One call's wait has a limit, so a longer wait is made in parts. */
  private Optional<ThreadKey> acquire(NamedKeys key, long waitNanos) throws InterruptedException {
    Duration wait = Duration.ofNanos(Math.min(waitNanos, LONGEST_WAIT));
    LockRequest request = calls.requests().of(key, LockOptions.defaults().withWaitTime(wait));
    LockedCall call = calls.create(Holder.ofMethod("DistributedLocks.asLock"), List.of(request));
    try {
      if (call.enter(null) instanceof Admission.Admitted) {
        return Optional.of(new ThreadKey(calls, call));
      }
    } catch (LockInterruptedException e) {
      Thread.interrupted();
      throw new InterruptedException(e.getMessage());
    }
    return waitNanos > LONGEST_WAIT ? acquire(key, waitNanos - LONGEST_WAIT) : Optional.empty();
  }

  @Override
  public void unlock() {
    calls.threadLocks().unlock(this);
  }

  @Override
  public Condition newCondition() {
    throw new UnsupportedOperationException("A distributed lock has no conditions");
  }

  @Override
  public String toString() {
    return "Lock " + Text.quote(name);
  }

  String name() {
    return name;
  }

  /** Returns the key that the name stands for now. */
  private NamedKeys key() {
    return calls.requests().named(List.of(name));
  }
}
