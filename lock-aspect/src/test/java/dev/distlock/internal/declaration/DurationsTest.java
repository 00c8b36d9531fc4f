package dev.distlock.internal.declaration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DurationsTest {

  @ParameterizedTest
  @CsvSource({
    "0,PT0S",
    "500ms,PT0.5S",
    "' 2S ',PT2S",
    "2 s,PT2S",
    "1.5s,PT1.5S",
    "pt2s,PT2S",
    "P1D,PT24H",
    "5 Minutes,PT5M",
    "1h,PT1H",
    "2d,PT48H",
    "250us,PT0.00025S",
    "+30sec,PT30S"
  })
  void usualSpellingsAreRead(String text, Duration expected) {
    assertThat(Durations.parse(text)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "30,30ms or 30s",
    "0.5,Add a unit",
    "1m30s,one number and its unit",
    "'1,5s',1.5s",
    "2w,'(ms, s, m, h or d)'",
    "'',such as 500ms",
    "99999999999999999999d,at most 365d"
  })
  void anyOtherIsRefusedWithTheFix(String text, String fix) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Durations.parse(text))
        .withMessageContaining(fix);
  }
}
