package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreListener;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A bug in the store's callbacks has no caller to be thrown at, so the log must show it. */
@ExtendWith(OutputCaptureExtension.class)
class UnforeseenExceptionTest extends RecoveryFixture {
  private static final LeaseSpec SPEC = new LeaseSpec(false, 1, 30_000, 0);

  private final RedisServer redis = own(RedisServer.start());
  private final LockNode node = readyNode(redis.springProperties());
  private final RedisLockStore store = storeOf(node);

  @Test
  void exceptionInAHeartbeatIsLoggedAndTheNodeCarriesOn(CapturedOutput log) {
    AtomicBoolean thrown = new AtomicBoolean();
    store.listen(
        new StoreListener() {
          @Override
          public void granted(GrantNotice notice) {}

          @Override
          public void available() {
            if (!thrown.getAndSet(true)) {
              throw new IllegalStateException("a bug in a heartbeat");
            }
          }
        });

    redis.commands().flushall();
    assertRecovers(node.locks());

    eventually().untilTrue(thrown);
    eventually()
        .untilAsserted(
            () ->
                assertThat(log)
                    .contains(
                        "reading a heartbeat's reply. Please report", "a bug in a heartbeat"));
    assertRecovers(node.locks());
  }

  @Test
  void recurringExceptionIsLoggedOnce(CapturedOutput log) {
    store.listen(
        new StoreListener() {
          @Override
          public void granted(GrantNotice notice) {}

          @Override
          public void revoked(Owner owner) {
            throw new IllegalStateException("a bug in a reply");
          }
        });

    for (int i = 0; i < 3; i++) {
      assertThat(store.renew(new Owner(1_000 + i, KEY, SPEC), 1_000, true)).failsWithin(PATIENTLY);
    }

    assertThat(log)
        .containsOnlyOnce("handing out Redis's replies. Please report")
        .contains("a bug in a reply");
  }
}
