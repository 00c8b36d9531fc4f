package dev.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Judges one link by how it answers: whether Redis is near, and whether it has fallen silent. */
final class LinkMonitor {
  private static final long NEAR = MICROSECONDS.toNanos(300);
  private static final int CHECKS_PER_ATTEMPT = 4;
  private static final String SILENT =
      "Redis did not answer within %d ms, %s distributed-lock.redis-timeout";

  private final Clock clock;
  private final RedisSettings settings;
  private final RedisLink link;
  private final Consumer<StoreFault> onFailure;
  private final AtomicInteger unanswered = new AtomicInteger();
  private final CompletableFuture<Boolean> answeredLate = new CompletableFuture<>();
  private volatile boolean heardSinceLastCheck;
  private volatile boolean lastAnswerWasPrompt;

  /** Whether any answer was fast. A slow one may only show a busy server, and not a distant one. */
  private volatile boolean near;

  private volatile boolean stopped;
  private volatile Alarm nextCheck = Alarm.NONE;

  LinkMonitor(Clock clock, RedisSettings settings, RedisLink link, Consumer<StoreFault> onFailure) {
    this.clock = clock;
    this.settings = settings;
    this.link = link;
    this.onFailure = onFailure;
    checkLater(0);
  }

  /** Sends a command, and expects its answer. */
  <T> CompletableFuture<T> watch(Supplier<CompletableFuture<T>> command) {
    unanswered.incrementAndGet();
    long began = clock.now();
    return command.get().whenComplete((reply, failure) -> answered(clock.now() - began));
  }

  private void answered(long took) {
    unanswered.decrementAndGet();
    heardSinceLastCheck = true;
    lastAnswerWasPrompt = took < settings.attemptTimeout().toNanos() / 2;
    near = near || took < NEAR;
    if (stopped) {
      answeredLate.complete(true);
    }
  }

  /** Returns whether the link is open, and reports it if not. */
  boolean checkOpen() {
    boolean open = link.isOpen();
    if (!open) {
      onFailure.accept(new StoreFault(Kind.REFUSED, "the connection to Redis was closed", null));
    }
    return open;
  }

  boolean isNear() {
    return near;
  }

  /**
   * Counts checks and not time, so that a pause of this process is not taken for silence. Only a
   * link whose last answer was prompt is given up early: on a slow network none would last.
   */
  private void check(int silentChecks) {
    int silent = unanswered.get() > 0 && !heardSinceLastCheck ? silentChecks + 1 : 0;
    heardSinceLastCheck = false;
    boolean prompt = lastAnswerWasPrompt;
    if (silent >= (prompt ? CHECKS_PER_ATTEMPT : 2 * CHECKS_PER_ATTEMPT)) {
      long millis = (prompt ? settings.attemptTimeout() : settings.timeout()).toMillis();
      String message = SILENT.formatted(millis, prompt ? "half of" : "the");
      onFailure.accept(new StoreFault(Kind.REFUSED, Code.SILENCE, message, null));
    } else if (checkOpen()) {
      checkLater(silent);
    }
  }

  private void checkLater(int silentChecks) {
    long gap = settings.attemptTimeout().toNanos() / CHECKS_PER_ATTEMPT;
    nextCheck = clock.after(gap, () -> check(silentChecks));
    if (stopped) {
      nextCheck.cancel();
    }
  }

  /** Completes at the first answer after {@link #stop}, or at once if none is owed. */
  CompletionStage<Boolean> answeredLate() {
    return answeredLate;
  }

  void stop() {
    stopped = true;
    nextCheck.cancel();
    if (unanswered.get() == 0) {
      answeredLate.complete(true);
    }
  }
}
