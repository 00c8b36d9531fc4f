package dev.distlock.internal.engine;

import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A clock that moves only when a test moves it, and rings its alarms on that test's thread. */
public final class ManualClock implements Clock {

  private final List<Task> tasks = new ArrayList<>();
  private volatile long now = 1;

  @Override
  public long now() {
    return now;
  }

  @Override
  public synchronized Alarm at(long instant, Runnable action) {
    Task task = new Task(instant, action);
    tasks.add(task);
    return task;
  }

  /** Jumps ahead, as after a pause, and then rings every alarm that is due. */
  public void advance(Duration time) {
    synchronized (this) {
      now += time.toNanos();
    }
    for (Task due = takeDue(); due != null; due = takeDue()) {
      due.action.run();
    }
  }

  private synchronized Task takeDue() {
    Task earliest = null;
    for (Task task : tasks) {
      if (task.instant <= now && (earliest == null || task.instant < earliest.instant)) {
        earliest = task;
      }
    }
    tasks.remove(earliest);
    return earliest;
  }

  private synchronized void drop(Task task) {
    tasks.remove(task);
  }

  private final class Task implements Alarm {
    private final long instant;
    private final Runnable action;

    Task(long instant, Runnable action) {
      this.instant = instant;
      this.action = action;
    }

    @Override
    public void cancel() {
      drop(this);
    }
  }
}
