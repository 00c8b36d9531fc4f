package dev.distlock.manual;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.Lifecycle;
import org.springframework.context.SmartLifecycle;

/** The manual's leader. */
final class LeaderSamples {

  private LeaderSamples() {}

  static class Leader implements SmartLifecycle {
    private static final Log log = LogFactory.getLog(Leader.class);
    private static final LockOptions OPTIONS =
        LockOptions.defaults().withWaitTime(Duration.ofDays(365)).withMaxHoldTime(Duration.ZERO);

    private final DistributedLocks locks;
    private final Lifecycle work;
    private volatile ScheduledExecutorService thread;

    Leader(DistributedLocks locks, Lifecycle work) {
      this.locks = locks;
      this.work = work;
    }

    private void lead() {
      try (LockHandle lock = locks.acquire(List.of("leader"), OPTIONS)) {
        CountDownLatch lost = new CountDownLatch(1);
        lock.onLost(lost::countDown);
        try {
          work.start();
          lost.await();
        } finally {
          work.stop();
        }
      } catch (InterruptedException | RuntimeException e) {
        log.info("Not leading: " + e);
      }
    }

    @Override
    public void start() {
      thread = Executors.newSingleThreadScheduledExecutor();
      var unused = thread.scheduleWithFixedDelay(this::lead, 0, 1, SECONDS);
    }

    @Override
    public void stop() {
      thread.shutdownNow();
    }

    @Override
    public boolean isRunning() {
      return thread != null && !thread.isShutdown();
    }
  }
}
