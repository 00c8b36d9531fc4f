package dev.distlock.holding;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLock;
import dev.distlock.LockHandle;
import dev.distlock.WhenBusy;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.core.annotation.AliasFor;

/** Wherever the annotation stands, its key is in Redis while the body runs. */
class PlacementTest extends OnRedis {

  @DistributedLock(key = "'whole-class'")
  static class Ledger {
    public <T> T post(Supplier<T> body) {
      return body.get();
    }

    @DistributedLock(key = "'own'")
    public <T> T audit(Supplier<T> body) {
      return body.get();
    }
  }

  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock(whenBusy = WhenBusy.SKIP)
  @interface OneAtATime {
    @AliasFor(annotation = DistributedLock.class, attribute = "key")
    String value();
  }

  static class Reports {
    @OneAtATime("'report:' + #name")
    public <T> Optional<T> build(String name, Supplier<T> body) {
      return Optional.of(body.get());
    }
  }

  private final Ledger ledger = fleet.node(0).bean(Ledger.class);
  private final Reports reports = fleet.node(0).bean(Reports.class);

  PlacementTest() {
    super(Ledger.class, Reports.class);
  }

  @Test
  void annotationOnAClassLocksItsPublicMethods() {
    assertThat(ledger.post(this::heldKeys)).containsExactly("whole-class");
  }

  @Test
  void annotationOnAMethodReplacesThatOnItsClass() {
    assertThat(ledger.audit(this::heldKeys)).containsExactly("own");
  }

  @Test
  void annotationOnAClassLeavesTheMethodsOfObjectAlone() {
    try (LockHandle holder = fleet.hold(1, "whole-class")) {
      assertThat(ledger.toString()).contains("Ledger");
      assertThat(holder.isHeld()).isTrue();
    }
  }

  @Test
  void composedAnnotationJoinsItsOwnAttributesWithThoseGiven() {
    assertThat(reports.build("daily", this::heldKeys)).contains(List.of("report:daily"));

    LockHandle holder = fleet.hold(1, "report:daily");
    assertThat(reports.build("daily", this::heldKeys)).isEmpty();
    holder.close();
  }

  private List<String> heldKeys() {
    return locksInRedis("");
  }
}
