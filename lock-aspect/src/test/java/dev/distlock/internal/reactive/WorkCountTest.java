package dev.distlock.internal.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.internal.engine.Holder;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class WorkCountTest {

  private final WorkCount count = new WorkCount(this::pin, Holder.ofMethod("Orders.ship"));

  private int pins;
  private boolean released;

  /** Runs once the work has been found idle, and before its pin is removed. */
  private Runnable inTheGap = () -> {};

  private Optional<Runnable> pin() {
    if (released) {
      return Optional.empty();
    }
    pins++;
    return Optional.of(
        () -> {
          Runnable once = inTheGap;
          inTheGap = () -> {};
          once.run();
          pins--;
        });
  }

  @Test
  void partsThatOverlapShareOnePinUntilTheLastHasLeft() {
    assertThat(count.enter()).isTrue();
    released = true;
    assertThat(count.enter()).isTrue();

    count.leave();
    assertThat(pins).isOne();
    assertThat(count.idle()).isNotDone();

    count.leave();
    assertThat(pins).isZero();
    assertThat(count.idle()).isDone();
    assertThat(count.enter()).isFalse();
  }

  @Test
  void partThatEntersAsTheLastLeavesTakesAPinOfItsOwn() {
    count.enter();
    inTheGap = () -> assertThat(count.enter()).isTrue();

    count.leave();

    assertThat(pins).isOne();
  }

  /** The excused thread still counts as a part, so the number of parts does not show the gap. */
  @Test
  void partThatEntersAsTheKeysAreLetGoForAnExcusedThreadDoesNotRun() {
    count.enter();
    count.threadEntered();
    released = true;
    AtomicBoolean entered = new AtomicBoolean(true);
    inTheGap = () -> entered.set(count.enter());

    count.excuseThisThread();

    assertThat(entered).isFalse();
    assertThat(pins).isZero();
  }

  @Test
  void threadThatIsNotInTheWorkExcusesNothing() {
    count.enter();

    count.excuseThisThread();

    assertThat(pins).isOne();
  }
}
