package dev.distlock.support;

import static org.assertj.core.api.Assertions.fail;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import java.time.Duration;

/** A bean that runs a test's code as the body of an annotated method. */
public class Locked {

  public static final Duration SHORT_LEASE = Duration.ofSeconds(1);
  public static final Duration MIN_HOLD = Duration.ofSeconds(1);

  /** The body of a locked method. */
  public interface Body<T, E extends Exception> {
    T run() throws E;
  }

  /** The body of a call that has to be refused. */
  public static Body<Object, RuntimeException> mustNotRun() {
    return () -> fail("The body ran without its lock");
  }

  /** Takes one key, or a collection or array of them. */
  @DistributedLock(key = "#key")
  public <T, E extends Exception> T failFast(Object key, Body<T, E> body) throws E {
    return body.run();
  }

  @DistributedLock(key = "#key", waitTime = "20s")
  public <T, E extends Exception> T waiting(Object key, Body<T, E> body) throws E {
    return body.run();
  }

  @DistributedLock(key = "#key", leaseTime = "1s")
  public <T, E extends Exception> T shortLease(Object key, Body<T, E> body) throws E {
    return body.run();
  }

  @DistributedLock(key = "#key", leaseTime = "1s", interruptOnLoss = false)
  public <T, E extends Exception> T undisturbed(Object key, Body<T, E> body) throws E {
    return body.run();
  }

  @DistributedLock(key = "#key", minHoldTime = "1s")
  public <T, E extends Exception> T minHold(Object key, Body<T, E> body) throws E {
    return body.run();
  }

  @DistributedLock(key = "#key", mode = LockMode.SHARED, waitTime = "20s")
  public <T, E extends Exception> T shared(Object key, Body<T, E> body) throws E {
    return body.run();
  }

  @DistributedLock(key = "#key", mode = LockMode.SHARED, permits = "3", waitTime = "20s")
  public <T, E extends Exception> T threeAtATime(Object key, Body<T, E> body) throws E {
    return body.run();
  }
}
