package dev.distlock.chaos;

import static dev.distlock.chaos.Checker.Violation.FENCE_OUT_OF_ORDER;
import static dev.distlock.chaos.Checker.Violation.LOST_UPDATE;
import static dev.distlock.chaos.Checker.Violation.MORE_THAN_PERMITS;
import static dev.distlock.chaos.Checker.Violation.OVERLAPPING_WRITERS;
import static dev.distlock.chaos.Checker.Violation.READER_BESIDE_WRITER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.chaos.Checker.Violation;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CheckerTest {

  private static final Resource KEY = new Resource(0);
  private static final int FINAL_VALUE = 2;

  @Test
  void acceptsWritersInTurnAndReadersWithinTheirPermits() {
    assertThat(
            check(writer(1, 10, 20, 1), reader(3, 21, 30), reader(2, 22, 31), writer(4, 32, 40, 2)))
        .isEmpty();
  }

  @Test
  void ignoresAHolderThatNeverSawItsLockHeld() {
    assertThat(check(writer(2, 10, 20, 1), writer(1, 15, 0, Tenure.NOTHING))).isEmpty();
  }

  @Test
  void findsOverlappingWriters() {
    assertThat(check(writer(1, 10, 20, 1), writer(2, 19, 30, 2))).containsOnly(OVERLAPPING_WRITERS);
  }

  @Test
  void findsAReaderBesideAWriterWhicheverCameFirst() {
    assertThat(check(writer(1, 10, 20, 1), reader(2, 19, 30))).containsOnly(READER_BESIDE_WRITER);
    assertThat(check(reader(1, 10, 20), writer(2, 19, 30, 1))).containsOnly(READER_BESIDE_WRITER);
  }

  @Test
  void findsMoreReadersThanPermits() {
    assertThat(check(reader(1, 10, 30), reader(2, 11, 30), reader(3, 12, 30)))
        .containsOnly(MORE_THAN_PERMITS);
  }

  @Test
  void findsATokenThatDoesNotRiseOrIsRefusedInItsLease() {
    assertThat(check(writer(1, 10, 20, 1), writer(1, 21, 30, 2))).containsOnly(FENCE_OUT_OF_ORDER);
    assertThat(check(writer(1, 10, 20, Tenure.REFUSED_IN_LEASE))).containsOnly(FENCE_OUT_OF_ORDER);
  }

  @Test
  void findsAValueWrittenTwiceOrMissingFromTheRegister() {
    assertThat(check(writer(1, 10, 20, 1), writer(2, 21, 30, 1))).containsOnly(LOST_UPDATE);
    assertThat(check(writer(1, 10, 20, FINAL_VALUE + 1))).containsOnly(LOST_UPDATE);
  }

  private static Set<Violation> check(Tenure... history) {
    return Checker.check(List.of(history), key -> FINAL_VALUE).keySet();
  }

  private static Tenure writer(long token, long from, long until, long wrote) {
    return new Tenure(KEY, 0, token, from, until, wrote, 1);
  }

  private static Tenure reader(long token, long from, long until) {
    return new Tenure(KEY, 2, token, from, until, Tenure.NOTHING, 1);
  }
}
