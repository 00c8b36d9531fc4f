package dev.distlock.internal.declaration;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.scheduling.annotation.Scheduled;

class ScheduleTest {

  @Scheduled(fixedRate = 1, timeUnit = HOURS)
  void hourly() {}

  /** Other jobs often keep the scheduler's thread at start-up, and the second tick is on time. */
  @Test
  void lateFirstRunEndsItsPeriodBeforeTheSecondTick() throws NoSuchMethodException {
    assertThat(firstHold(10)).isBetween(Duration.ofMinutes(49), Duration.ofMinutes(50));
  }

  @Test
  void firstRunHasAboutHalfAPeriodAtLeast() throws NoSuchMethodException {
    assertThat(firstHold(500)).isBetween(Duration.ofMinutes(29), Duration.ofMinutes(30));
  }

  private static Duration firstHold(int minutesAfterStartUp) throws NoSuchMethodException {
    var schedule =
        new Schedule(
            List.of(ScheduleTest.class.getDeclaredMethod("hourly").getAnnotation(Scheduled.class)),
            new DefaultListableBeanFactory(),
            Instant.now().minus(Duration.ofMinutes(minutesAfterStartUp)));
    return Duration.ofMillis(schedule.tick().holdMillis());
  }
}
