package dev.distlock;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ExceptionsTest {

  private static final String KEY = "order\n7";

  static Stream<DistributedLockException> everyKind() {
    return Stream.of(
        new LockBusyException(KEY),
        new LockInterruptedException(KEY),
        new LockKeyException(KEY, "reason", null),
        new LockLostException(KEY, "reason", true, null),
        new LockUnavailableException(KEY, "reason", null));
  }

  @ParameterizedTest
  @MethodSource("everyKind")
  void keyIsKeptVerbatimButCannotForgeALogLine(DistributedLockException exception) {
    assertThat(exception.key()).isEqualTo(KEY);
    assertThat(exception.getMessage()).startsWith("Lock 'order\\u000a7' ").hasLineCount(1);
  }

  @Test
  void lossSaysWhetherTheBodyFinishedAndKeepsWhatItThrew() {
    IOException thrown = new IOException();

    assertThat(new LockLostException(KEY, "reason", true, null))
        .hasMessageEndingWith("The body finished");
    assertThat(new LockLostException(KEY, "reason", false, thrown))
        .hasMessageEndingWith("The body did not finish")
        .cause()
        .isSameAs(thrown);
  }
}
