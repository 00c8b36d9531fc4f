package dev.distlock.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.Ask;
import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreListener;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import org.junit.jupiter.api.Test;

/** A bug in what the store calls back must cost the operations of one round at most. */
class UnforeseenFaultsTest extends Fixture {
  private static final LeaseSpec SPEC = new LeaseSpec(false, 1, 30_000, 0);

  private final RedisServer redis = own(RedisServer.start());
  private final LockNode node = readyNode(redis.springProperties());
  private final LockStore store = node.bean(LockRuntime.class).store();

  @Test
  void exceptionWhileAnswersAreHandedOutStrandsNothing() {
    store.listen(
        new StoreListener() {
          @Override
          public void granted(GrantNotice notice) {}

          @Override
          public void revoked(Owner owner) {
            throw new IllegalStateException("a bug");
          }
        });

    // More than a connection may have in flight.
    for (int i = 0; i < 20; i++) {
      assertThat(store.renew(new Owner(1_000 + i, KEY, SPEC), 1_000, true))
          .failsWithin(PATIENTLY)
          .withThrowableThat()
          .withMessageContaining("a bug");
    }

    assertRecovers(node.locks());
  }

  @Test
  void exceptionWhileARoundIsMadeStrandsNothing() {
    Ask broken =
        new Ask(
            1,
            Ask.Kind.TRY,
            () -> {
              throw new IllegalStateException("a bug");
            });

    assertThat(store.acquire(new Owner(1_000, KEY, SPEC), broken))
        .failsWithin(PATIENTLY)
        .withThrowableThat()
        .withMessageContaining("a bug");

    assertRecovers(node.locks());
  }
}
