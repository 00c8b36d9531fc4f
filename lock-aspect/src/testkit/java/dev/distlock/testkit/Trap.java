package dev.distlock.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CountDownLatch;

/** A fault of a {@link FaultProxy} that waits for one request. */
public final class Trap {
  enum Effect {
    DROP_REPLY,
    BLACK_HOLE_REPLY,
    HOLD
  }

  private final String pattern;
  private final Effect effect;
  private final CountDownLatch sprung = new CountDownLatch(1);
  private final CountDownLatch delivery = new CountDownLatch(1);

  Trap(byte[] pattern, Effect effect) {
    this.pattern = new String(pattern, ISO_8859_1);
    this.effect = effect;
  }

  /** Whether the request has reached the proxy. */
  public boolean isSprung() {
    return sprung.getCount() == 0;
  }

  public void awaitSprung() {
    if (!Unchecked.get(() -> sprung.await(Poll.PATIENCE.toSeconds(), SECONDS))) {
      throw new IllegalStateException("No request contained " + pattern);
    }
  }

  /** Lets a held request go on to the server. */
  public void deliver() {
    delivery.countDown();
  }

  Effect effect() {
    return effect;
  }

  boolean springOn(byte[] request) {
    if (isSprung() || !new String(request, ISO_8859_1).contains(pattern)) {
      return false;
    }
    sprung.countDown();
    return true;
  }

  void awaitDelivery() {
    Unchecked.run(delivery::await);
  }
}
