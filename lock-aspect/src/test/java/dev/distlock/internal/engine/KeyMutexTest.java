package dev.distlock.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class KeyMutexTest {

  private final KeyMutex mutex = new KeyMutex("stock", new ManualClock());
  private final List<String> ran = new ArrayList<>();

  @Test
  void effectsRunInOrderAfterTheMonitorIsLeft() {
    mutex.run(
        () -> {
          mutex.afterwards(() -> ran.add("first, locked: " + Thread.holdsLock(mutex)));
          mutex.afterwards(() -> ran.add("second"));
          ran.add("event, locked: " + Thread.holdsLock(mutex));
        });

    assertThat(ran).containsExactly("event, locked: true", "first, locked: false", "second");
  }

  @Test
  void effectThatThrowsStrandsNoOtherAndHidesNoFailure(CapturedOutput log) {
    Runnable event =
        () -> {
          mutex.afterwards(() -> Integer.parseInt("no number"));
          mutex.afterwards(() -> ran.add("second effect"));
          throw new IllegalStateException("in the event");
        };

    assertThatThrownBy(() -> mutex.run(event)).isInstanceOf(RuntimeException.class);
    assertThat(ran).containsExactly("second effect");
    assertThat(log).contains("in the event", "no number");
  }

  @Test
  void exceptionInHandlingTheStoresAnswerIsLogged(CapturedOutput log) {
    mutex.run(() -> mutex.send(() -> completedFuture("no number"), Integer::parseInt, fault -> {}));

    assertThat(log).containsOnlyOnce("Please report").contains("stock", "NumberFormatException");
  }

  @Test
  void effectOutsideAnEventIsRejectedRatherThanNeverRun() {
    mutex.run(() -> {});

    assertThatThrownBy(() -> mutex.afterwards(() -> {})).hasMessage("No event is running");
  }
}
