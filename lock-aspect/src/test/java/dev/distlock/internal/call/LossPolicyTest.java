package dev.distlock.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockLostException;
import dev.distlock.internal.call.LossPolicy.Progress;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LossPolicyTest {

  private final LossPolicy policy = new LossPolicy();
  private final AtomicInteger stops = new AtomicInteger();

  private void play(String events) {
    policy.arm(stops::incrementAndGet);
    for (String event : events.split(" ", -1)) {
      switch (event) {
        case "begin" -> policy.bodyBegan();
        case "commit" -> play(true);
        case "rollback" -> play(false);
        case "committing" -> policy.commitBegan();
        case "committed" -> policy.commitEnded(true);
        case "refused" -> policy.commitEnded(false);
        case "end" -> policy.bodyEnded(true, null);
        case "end-unheld" -> policy.bodyEnded(false, null);
        case "release" -> policy.released(true);
        case "release-unheld" -> policy.released(false);
        case "lose" -> policy.keyLost();
        default -> throw new IllegalArgumentException(event);
      }
    }
  }

  private void play(boolean stored) {
    policy.commitBegan();
    policy.commitEnded(stored);
  }

  @ParameterizedTest
  @CsvSource({
    "begin,                          RUNNING,       true",
    "begin rollback,                 RUNNING,       true",
    "begin commit,                   PARTLY_STORED, false",
    "begin end,                      UNSTORED,      true",
    "begin commit end,               STORED,        false",
    "begin commit end-unheld,        UNSTORED,      true",
    "begin end commit,               COMPLETE,      false",
    "begin end rollback,             UNSTORED,      true",
    "begin end commit begin,         PARTLY_STORED, false",
    "begin end rollback begin,       RUNNING,       true",
    "commit release,                 PARTLY_STORED, false",
    "commit release-unheld,          RUNNING,       true",
    "begin commit end release-unheld, STORED,       false",
    "begin end commit release-unheld, COMPLETE,     false"
  })
  void lossFailsACallThatReturnsUnlessItsWorkIsStored(
      String events, Progress progress, boolean fails) {
    play(events);

    assertThat(policy.progress()).isEqualTo(progress);
    assertThat(policy.failsCall(null)).isEqualTo(fails);
  }

  @ParameterizedTest
  @CsvSource({
    "begin,                                  0",
    "begin lose lose,                        1",
    "begin committing lose,                  0",
    "begin committing lose committed,        1",
    "begin committing committing lose committed, 0",
    "begin end committing lose committed,    0",
    "begin end committing lose refused,      1",
    "begin end commit lose begin,            1",
    "begin release lose,                     0"
  })
  void lossStopsTheWorkOnceAndNeverDuringACommit(String events, int expected) {
    play(events);

    assertThat(stops).hasValue(expected);
  }

  @Test
  void lossReplacesOnlyAnOrdinaryFailureThatCameBeforeTheMethodsOwnCommit() {
    play("begin end");
    assertThat(policy.failsCall(new IllegalStateException())).isTrue();
    assertThat(policy.failsCall(new OutOfMemoryError())).isFalse();
    assertThat(policy.failsCall(new LockLostException("key", "gone", true, null))).isFalse();

    play("commit");
    assertThat(policy.failsCall(new IllegalStateException())).isFalse();
  }
}
