package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.distlock.internal.redis.ReplyReader.Outcome;
import dev.distlock.internal.redis.ReplyReader.Reading;
import dev.distlock.internal.redis.ReplyReader.Trust;
import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.recovery.RollMembership;
import dev.distlock.internal.store.KeyStatus;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReplyReaderTest {
  private static final long FENCE = 1_700_000_000_000_000L;
  private static final String FORGOT = "FORGOT Redis may have lost locks";
  private static final String NO_COUNTER = "NOCOUNTER Redis may have lost the fence counter";

  private final ReplyReader reader = new ReplyReader(/* driverResends= */ false);

  @Test
  void eachReplyOfATrustedServerIsAccepted() {
    BatchReply batch =
        BatchReply.decode(
            List.of(Verb.TRY, Verb.WAIT, Verb.RENEW, Verb.INSPECT),
            List.of(
                FENCE, List.of(bytes("other")), 0L, List.of(1L, 900L, 2L, bytes("a"), "b"), FENCE));

    Reading reading = reader.answered(batch, Trust.FULL, null);

    assertThat(reading.outcomes())
        .containsExactly(
            new Outcome.Accept(new Reply.Numeric(FENCE)),
            new Outcome.Accept(new Reply.Busy("other")),
            new Outcome.Accept(new Reply.Numeric(0)),
            new Outcome.Accept(new Reply.Taken(new KeyStatus(true, List.of("a", "b"), 900, 2))));
    assertThat(reading.faults()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Verb.class)
  void noReplyFromAnEndedEpochCounts(Verb verb) {
    for (long reply : new long[] {0, 1}) {
      Reading reading = reader.answered(one(verb, reply), Trust.NONE, null);

      assertFails(reading, Kind.IN_DOUBT, Code.RECOVERY);
      assertThat(reading.faults())
          .extracting(StoreFault::kind, StoreFault::code)
          .containsExactly(tuple(Kind.REFUSED, Code.RECOVERY));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"TRY", "WAIT", "FOLLOW"})
  void wonKeyIsInDoubtWhileOnlyExistingHoldsAreTrusted(Verb verb) {
    assertFails(
        reader.answered(one(verb, FENCE), Trust.EXISTING_HOLDS, null),
        Kind.IN_DOUBT,
        Code.RECOVERY);
  }

  @Test
  void renewalsReleasesAndBusyKeysCountWhileNoNewHoldMayBegin() {
    BatchReply batch =
        BatchReply.decode(
            List.of(Verb.RENEW, Verb.RELEASE, Verb.WAIT), List.of(1L, 1L, List.of(""), FENCE));

    assertThat(reader.answered(batch, Trust.EXISTING_HOLDS, null).outcomes())
        .hasSize(3)
        .hasOnlyElementsOfType(Outcome.Accept.class);
  }

  @Test
  void tooFewReplicasFailOnlyWhatWouldConfirmAHold() {
    StoreFault tooFew = new StoreFault(Kind.IN_DOUBT, "0 of 1 replicas", null);
    BatchReply batch =
        BatchReply.decode(
            List.of(Verb.TRY, Verb.RENEW, Verb.RENEW, Verb.RELEASE),
            List.of(FENCE, 1L, 0L, 1L, FENCE));

    Reading reading = reader.answered(batch, Trust.FULL, tooFew);

    assertThat(reading.outcomes())
        .containsExactly(
            new Outcome.Fail(tooFew),
            new Outcome.Fail(tooFew),
            new Outcome.Accept(new Reply.Numeric(0)),
            new Outcome.Accept(new Reply.Numeric(1)));
    assertThat(reading.faults()).as("no reason to end the connection").isEmpty();
  }

  @Test
  void errorOfOneOperationSparesTheOthers() {
    BatchReply batch =
        BatchReply.decode(
            List.of(Verb.TRY, Verb.TRY), List.of(bytes("WRONGTYPE no string"), FENCE, FENCE));

    Reading reading = reader.answered(batch, Trust.FULL, null);

    assertThat(reading.faults()).extracting(StoreFault::kind).containsExactly(Kind.PERMANENT);
    assertThat(reading.outcomes())
        .containsExactly(
            new Outcome.Fail(reading.faults().get(0)),
            new Outcome.Accept(new Reply.Numeric(FENCE)));
  }

  @Test
  void missingCounterIsRetriedOnlyWhileTheEpochStands() {
    BatchReply batch = one(Verb.TRY, NO_COUNTER);

    assertThat(reader.answered(batch, Trust.FULL, null).outcomes())
        .containsExactly(new Outcome.Resend());
    assertFails(reader.answered(batch, Trust.NONE, null), Kind.REFUSED, Code.NO_COUNTER);
  }

  @Test
  void onlyTheRetryInAnOpenEpochMayStartACounter() {
    BatchReply failed = BatchReply.decode(List.of(Verb.TRY), List.of(NO_COUNTER, 0L));
    BatchReply renewed = BatchReply.decode(List.of(Verb.RENEW), List.of(1L, 0L));

    assertThat(failed.nextLeastCounter(true)).isEqualTo(RollMembership.NO_COUNTER);
    assertThat(failed.nextLeastCounter(false)).isEqualTo(RollMembership.SOME_COUNTER);
    assertThat(renewed.nextLeastCounter(true)).isEqualTo(RollMembership.SOME_COUNTER);
    assertThat(one(Verb.TRY, FENCE).nextLeastCounter(true)).isEqualTo(FENCE);
  }

  @Test
  void counterIsLostOnlyIfThisNodeHadSeenAHigherOne() {
    BatchReply missing = BatchReply.decode(List.of(Verb.RENEW), List.of(0L, 0L));

    assertThat(missing.counterFellBelow(FENCE)).isTrue();
    assertThat(missing.counterFellBelow(RollMembership.SOME_COUNTER)).isFalse();
    assertThat(one(Verb.TRY, FENCE).counterFellBelow(FENCE)).isFalse();
    assertThat(BatchReply.decode(List.of(Verb.RELEASE), List.of(1L, -1L)).hasCounter()).isFalse();
  }

  @Test
  void missingScriptIsResentAndIsNoFault() {
    Reading reading = reader.callFailed(2, error("NOSCRIPT No matching script"));

    assertThat(reading.outcomes()).containsExactly(new Outcome.Resend(), new Outcome.Resend());
    assertThat(reading.faults()).isEmpty();
  }

  @Test
  void batchThatIsRefusedForGoodIsSplitToFindTheCause() {
    Throwable denied = error("NOPERM no permissions to access a key");

    assertThat(reader.callFailed(2, denied).outcomes())
        .containsExactly(new Outcome.ResendAlone(), new Outcome.ResendAlone());
    assertFails(reader.callFailed(1, denied), Kind.PERMANENT, Code.OTHER);
  }

  @Test
  void callThatGotNoAnswerIsInDoubt() {
    assertFails(reader.callFailed(1, error("Connection reset")), Kind.IN_DOUBT, Code.OTHER);
  }

  @Test
  void batchBeforeAFailedRollCheckIsInDoubtButKeepsTheConnection() {
    Reading reading = reader.rollCheckFailed(1, error(FORGOT));

    assertFails(reading, Kind.IN_DOUBT, Code.RECOVERY);
    assertThat(reading.faults()).extracting(StoreFault::kind).containsExactly(Kind.REFUSED);
  }

  @Test
  void refusalProvesNothingIfTheDriverResends() {
    ReplyReader resending = new ReplyReader(/* driverResends= */ true);

    assertFails(reader.callFailed(1, error(FORGOT)), Kind.REFUSED, Code.RECOVERY);
    assertFails(resending.callFailed(1, error(FORGOT)), Kind.IN_DOUBT, Code.RECOVERY);
    assertFails(
        resending.answered(one(Verb.TRY, FORGOT), Trust.FULL, null), Kind.IN_DOUBT, Code.RECOVERY);
  }

  private static BatchReply one(Verb verb, Object reply) {
    return BatchReply.decode(List.of(verb), List.of(reply, FENCE));
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  private static Throwable error(String words) {
    return new IllegalStateException(words);
  }

  private static void assertFails(Reading reading, Kind kind, Code code) {
    assertThat(reading.outcomes())
        .singleElement()
        .isInstanceOfSatisfying(
            Outcome.Fail.class,
            failed -> {
              assertThat(failed.fault().kind()).isEqualTo(kind);
              assertThat(failed.fault().code()).isEqualTo(code);
            });
  }
}
