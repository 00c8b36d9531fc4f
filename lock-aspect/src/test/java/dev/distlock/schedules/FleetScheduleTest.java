package dev.distlock.schedules;

import static dev.distlock.support.Background.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLock;
import dev.distlock.async.LockedApp;
import dev.distlock.support.LockNode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Three nodes on Spring's own scheduler, whose one thread makes each job late for the others. */
@Tag("matrix")
class FleetScheduleTest {

  @RegisterExtension static final LockedApp app = new LockedApp();

  private static final List<Long> cron = new CopyOnWriteArrayList<>();
  private static final List<Long> rate = new CopyOnWriteArrayList<>();
  private static final List<Long> delay = new CopyOnWriteArrayList<>();

  @EnableScheduling
  static class Jobs {
    @Scheduled(cron = "* * * * * *")
    @DistributedLock(oncePerPeriod = true)
    public void everySecond() {
      cron.add(System.currentTimeMillis());
    }

    @Scheduled(fixedRate = 1000)
    @DistributedLock(oncePerPeriod = true)
    public void atARate() {
      rate.add(System.currentTimeMillis());
    }

    @Scheduled(fixedDelayString = "700ms")
    @DistributedLock(oncePerPeriod = true)
    public void afterADelay() throws InterruptedException {
      delay.add(System.currentTimeMillis());
      MILLISECONDS.sleep(300); // the work
    }
  }

  @Test
  void fleetRunsEachScheduleAsOneNodeWould() {
    List<LockNode> nodes =
        Stream.generate(() -> app.startNode(Map.of(), Jobs.class)).limit(3).toList();
    try {
      eventually()
          .atMost(Duration.ofMinutes(1))
          .until(() -> Stream.of(cron, rate, delay).allMatch(runs -> runs.size() > 12));
    } finally {
      LockNode.closeTogether(nodes);
    }

    // A tick may come 10 ms early. The first runs wait for a connection, and so are left out.
    assertThat(cron.stream().skip(3).map(at -> (at + 10) / 1000)).doesNotHaveDuplicates();
    assertThat(rate.get(12) - rate.get(2)).as("ten periods").isBetween(8_500L, 13_000L);
    assertThat(IntStream.range(1, 13).mapToLong(i -> delay.get(i) - delay.get(i - 1)))
        .allMatch(gap -> gap >= 980);
  }
}
