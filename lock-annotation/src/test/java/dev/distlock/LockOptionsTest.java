package dev.distlock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class LockOptionsTest {

  private final LockOptions defaults = LockOptions.defaults();

  @Test
  void maxHoldTimeSurvivesOtherSettersAndIsNeverNegative() {
    LockOptions options = LockOptions.defaults().withMaxHoldTime(Duration.ofSeconds(5));

    assertThat(options.shared().withMinHoldTime(Duration.ZERO).maxHoldTime())
        .contains(Duration.ofSeconds(5));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> options.withMaxHoldTime(Duration.ofSeconds(-1)));
  }

  @Test
  void defaultsAreExclusiveAndLeaveTheTimesToTheProperties() {
    assertThat(defaults.waitTime()).isEmpty();
    assertThat(defaults.leaseTime()).isEmpty();
    assertThat(defaults.minHoldTime()).isZero();
    assertThat(defaults.mode()).isEqualTo(LockMode.EXCLUSIVE);
    assertThat(defaults.permits()).isOne();
    assertThat(defaults.untilTransactionEnds()).isTrue();
  }

  @Test
  void eachSettingKeepsTheOthersWhicheverComesLast() {
    List<Function<LockOptions, LockOptions>> settings =
        new ArrayList<>(
            List.of(
                options -> options.withWaitTime(Duration.ofSeconds(1)),
                options -> options.withLeaseTime(Duration.ofSeconds(2)),
                options -> options.withMinHoldTime(Duration.ofSeconds(3)),
                options -> options.shared(4),
                options -> options.withMaxHoldTime(Duration.ofSeconds(5)),
                options -> options.withFreshReads(false),
                options -> options.withUntilTransactionEnds(false)));

    for (int i = 0; i < settings.size(); i++) {
      Collections.rotate(settings, 1);
      LockOptions options =
          settings.stream().reduce(Function::andThen).orElseThrow().apply(defaults);

      assertThat(options.waitTime()).contains(Duration.ofSeconds(1));
      assertThat(options.leaseTime()).contains(Duration.ofSeconds(2));
      assertThat(options.minHoldTime()).hasSeconds(3);
      assertThat(options.mode()).isEqualTo(LockMode.SHARED);
      assertThat(options.permits()).isEqualTo(4);
      assertThat(options.maxHoldTime()).contains(Duration.ofSeconds(5));
      assertThat(options.freshReads()).contains(false);
      assertThat(options.untilTransactionEnds()).isFalse();
    }
  }

  @Test
  void sharedWithoutPermitsIsUnlimited() {
    assertThat(defaults.shared().permits()).isEqualTo(Integer.MAX_VALUE);
  }

  @Test
  void limitsThemselvesAreAllowed() {
    LockOptions options =
        defaults.withLeaseTime(Duration.ofMillis(100)).withWaitTime(Duration.ofDays(365));

    assertThat(options.leaseTime()).contains(Duration.ofMillis(100));
    assertThat(options.waitTime()).contains(Duration.ofDays(365));
  }

  @Test
  void valueOutOfRangeIsRefusedByName() {
    assertRefused("waitTime", () -> defaults.withWaitTime(Duration.ofNanos(-1)));
    assertRefused("waitTime", () -> defaults.withWaitTime(Duration.ofSeconds(Long.MAX_VALUE)));
    assertRefused("leaseTime", () -> defaults.withLeaseTime(Duration.ofMillis(99)));
    assertRefused("minHoldTime", () -> defaults.withMinHoldTime(Duration.ofDays(366)));
    assertRefused("permits", () -> defaults.shared(0));
  }

  private static void assertRefused(String name, Runnable setting) {
    assertThatIllegalArgumentException().isThrownBy(setting::run).withMessageStartingWith(name);
  }
}
