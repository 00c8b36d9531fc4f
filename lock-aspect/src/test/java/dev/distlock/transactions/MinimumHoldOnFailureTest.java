package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.springframework.transaction.interceptor.TransactionAspectSupport.currentTransactionStatus;

import dev.distlock.DistributedLock;
import dev.distlock.async.LockedApp;
import dev.distlock.support.LockNode;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.transaction.annotation.Transactional;

class MinimumHoldOnFailureTest extends TransactionFixture {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class, Forms.class);

  private final Forms forms = APP.bean(Forms.class);

  static class Forms {
    @DistributedLock(key = "#key", minHoldTime = "1h", minHoldOnFailure = false)
    public void submit(String key, Work work) throws Exception {
      work.run();
    }

    @Transactional
    @DistributedLock(key = "#key", minHoldTime = "1h", minHoldOnFailure = false)
    public void submitInTransaction(String key, Work work) throws Exception {
      work.run();
    }

    @DistributedLock(key = "#key", minHoldTime = "1h", minHoldOnFailure = false)
    public CompletableFuture<String> submitLater(String key, CompletableFuture<String> work) {
      return work;
    }

    @DistributedLock(key = "#key", minHoldTime = "1h")
    public void byDefault(String key, Work work) throws Exception {
      work.run();
    }
  }

  static class WithNoMinimum {
    @DistributedLock(minHoldOnFailure = false)
    public void submit() {}
  }

  MinimumHoldOnFailureTest() {
    super(APP);
  }

  private void incrementAndThrow() {
    increment();
    throw new IllegalStateException("declined");
  }

  private static void refuse() {
    throw new IllegalStateException("declined");
  }

  private static void swallow(Work failing) {
    assertThat(catchThrowable(failing::run)).hasMessage("declined");
  }

  /** Returns whether the key is still taken after the call. */
  private boolean keeps(Work call) {
    app.delete(key);
    Throwable thrown = catchThrowable(call::run);
    assertThat(thrown == null ? "declined" : thrown.getMessage()).endsWith("declined");
    return app.isLocked(key);
  }

  @Test
  void callThatFailedAndCommittedNothingGetsNoMinimum() {
    assertThat(keeps(() -> forms.submit(key, () -> refuse()))).isFalse();
    assertThat(keeps(() -> forms.submitInTransaction(key, this::incrementAndThrow))).isFalse();
    assertThat(
            keeps(
                () ->
                    forms.submitInTransaction(
                        key, () -> currentTransactionStatus().setRollbackOnly())))
        .isFalse();
    assertThat(
            keeps(
                () ->
                    forms
                        .submitLater(
                            key, CompletableFuture.failedFuture(new IOException("declined")))
                        .join()))
        .isFalse();
  }

  @Test
  void keyLastsUntilTheCallersTransactionRollsBack() {
    Work caller =
        () -> {
          forms.submit(key, this::increment);
          assertThat(app.isLocked(key)).isTrue();
          refuse();
        };
    assertThat(keeps(() -> calls.transaction(caller))).isFalse();
  }

  @Test
  void callThatSucceededKeepsItsMinimum() {
    assertThat(keeps(() -> forms.submit(key, () -> {}))).isTrue();
    assertThat(
            keeps(() -> calls.transaction(() -> forms.submitInTransaction(key, this::increment))))
        .isTrue();
    assertThat(
            keeps(
                () ->
                    forms.submit(
                        key, () -> swallow(() -> calls.transaction(this::incrementAndThrow)))))
        .as("after a rollback of its own choosing")
        .isTrue();
    assertThat(
            keeps(() -> forms.submit(key, () -> swallow(() -> forms.submit(key, () -> refuse())))))
        .as("after an inner call has failed")
        .isTrue();
  }

  @Test
  void callThatFailedKeepsItsMinimumIfAnythingMayHaveCommitted() {
    Work committingFirst =
        () -> {
          calls.newTransaction(this::increment);
          refuse();
        };
    Work checked =
        () -> {
          throw new IOException("declined");
        };
    assertThat(keeps(() -> forms.submitInTransaction(key, committingFirst))).isTrue();
    assertThat(keeps(() -> forms.submitInTransaction(key, checked))).isTrue();
    assertThat(
            keeps(
                () ->
                    calls.transaction(
                        () -> swallow(() -> forms.submit(key, this::incrementAndThrow)))))
        .isTrue();
  }

  @Test
  void byDefaultAFailureKeepsItsMinimum() {
    assertThat(keeps(() -> calls.transaction(() -> forms.byDefault(key, this::incrementAndThrow))))
        .isTrue();
  }

  @Test
  void localStoreDropsItToo() {
    try (LockNode node = LockNode.start(LockNode.LOCAL, Forms.class)) {
      assertThatThrownBy(() -> node.bean(Forms.class).submit(key, () -> refuse()))
          .hasMessage("declined");
      assertThat(node.locks().inspect(key)).isEmpty();
    }
  }

  @Test
  void attributeWithNoMinimumStopsStartUp() {
    assertThatThrownBy(() -> LockNode.start(LockNode.LOCAL, WithNoMinimum.class))
        .hasStackTraceContaining("Add a minHoldTime");
  }
}
