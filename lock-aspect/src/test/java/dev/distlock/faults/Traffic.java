package dev.distlock.faults;

import static dev.distlock.support.Background.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * Nodes that contend for some keys without pause. Closing it fails the test if two ever held one
 * key at once, or a token did not rise.
 */
public final class Traffic implements AutoCloseable {

  private final List<Register> registers;
  private final List<Background<?>> callers = new ArrayList<>();
  private final Queue<String> violations = new ConcurrentLinkedQueue<>();
  private final Queue<RuntimeException> failures = new ConcurrentLinkedQueue<>();
  private volatile boolean stopped;

  public Traffic(List<String> keys, LockNode... nodes) {
    registers = keys.stream().map(Register::new).toList();
    List.of(nodes).forEach(this::join);
    awaitProgress();
  }

  public void join(LockNode node) {
    registers.forEach(key -> callers.add(Background.start(() -> call(node.locks(), key))));
  }

  /** Returns once every key has had several more holders. */
  public void awaitProgress() {
    List<Long> before = registers.stream().map(Register::holders).toList();
    for (int i = 0; i < registers.size(); i++) {
      Register register = registers.get(i);
      long wanted = before.get(i) + 5;
      eventually()
          .untilAsserted(
              () -> assertThat(register.holders()).as("%s", failures).isGreaterThan(wanted));
    }
  }

  /** Returns what calls were refused with or lost their lock with. */
  public List<RuntimeException> failures() {
    return List.copyOf(failures);
  }

  private boolean call(DistributedLocks locks, Register register) {
    while (!stopped) {
      try (LockHandle lock = locks.acquire(register.key, Duration.ofSeconds(10))) {
        register.enter(lock);
        LockSupport.parkNanos(MILLISECONDS.toNanos(10));
        register.leave(lock);
      } catch (LockBusyException | LockUnavailableException | LockLostException e) {
        failures.add(e);
      }
    }
    return true;
  }

  @Override
  public void close() {
    stopped = true;
    callers.forEach(Background::result);
    assertThat(violations).isEmpty();
  }

  private final class Register {
    final String key;
    private final List<LockHandle> inside = new ArrayList<>();
    private long token;
    private long holders;

    Register(String key) {
      this.key = key;
    }

    synchronized void enter(LockHandle lock) {
      boolean occupied = inside.stream().anyMatch(LockHandle::isHeld);
      if (lock.isHeld()) {
        if (occupied || lock.fencingToken() <= token) {
          violations.add(key + (occupied ? " had two holders" : " had a token that did not rise"));
        }
        inside.add(lock);
        token = lock.fencingToken();
        holders++;
      }
    }

    synchronized void leave(LockHandle lock) {
      inside.remove(lock);
    }

    synchronized long holders() {
      return holders;
    }
  }
}
