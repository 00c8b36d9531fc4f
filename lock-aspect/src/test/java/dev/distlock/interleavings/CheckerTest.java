package dev.distlock.interleavings;

import static dev.distlock.interleavings.checker.Race.require;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.interleavings.checker.Interleavings;
import dev.distlock.interleavings.checker.Race;
import dev.distlock.internal.Waits;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The checker finds planted faults, so a pass of the other races means something. */
@Tag("interleavings")
public class CheckerTest {

  public static class GuardedCounter implements Race {
    private int count;

    @OnItsOwnThread
    public synchronized void add() {
      count++;
    }

    @OnItsOwnThread
    public synchronized void addToo() {
      addUnguarded();
    }

    void addUnguarded() {
      count++;
    }

    @Override
    public void check() {
      require(count == 2, "no update is lost");
    }
  }

  @Test
  void correctCodePasses() {
    Interleavings.check(GuardedCounter.class);
  }

  public static class DroppedSynchronized extends GuardedCounter {
    @Override
    @OnItsOwnThread
    @SuppressWarnings("UnsynchronizedOverridesSynchronized")
    public void addToo() {
      addUnguarded();
    }
  }

  @Test
  void droppedSynchronizedIsFoundAndItsScheduleShown() {
    assertThatThrownBy(() -> Interleavings.check(DroppedSynchronized.class))
        .hasMessageContainingAll("no update is lost", "addToo is preempted", "addUnguarded");
  }

  public static class OppositeMonitors implements Race {
    private final Object left = new Object();
    private final Object right = new Object();
    private int entered;

    @OnItsOwnThread
    public void leftFirst() {
      enter(left, right);
    }

    @OnItsOwnThread
    public void rightFirst() {
      enter(right, left);
    }

    private void enter(Object outer, Object inner) {
      synchronized (outer) {
        synchronized (inner) {
          entered++;
        }
      }
    }

    @Override
    public void check() {
      require(entered == 2, "both get in");
    }
  }

  @Test
  void monitorsTakenInOppositeOrdersAreFound() {
    assertThatThrownBy(() -> Interleavings.check(OppositeMonitors.class))
        .hasMessageContaining("Deadlock");
  }

  public static class MissedWakeUp implements Race {
    private final CompletableFuture<Void> signal = new CompletableFuture<>();
    private volatile boolean sent;
    private volatile boolean awaited;

    @OnItsOwnThread
    public void await() {
      if (!sent) {
        awaited = true;
        Waits.valueOf(signal);
      }
    }

    @OnItsOwnThread
    public void send() {
      sent = true;
      if (awaited) {
        signal.complete(null);
      }
    }

    @Override
    public void check() {}
  }

  @Test
  void threadThatNobodyWakesIsFound() {
    assertThatThrownBy(() -> Interleavings.check(MissedWakeUp.class))
        .hasMessageContainingAll("Deadlock", "await blocks");
  }
}
