package dev.distlock.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockKeyCustomizer;
import dev.distlock.LockKeyException;
import dev.distlock.LockOptions;
import dev.distlock.async.LockedApp;
import dev.distlock.async.Publishers;
import dev.distlock.manual.TenantSamples.Tenant;
import dev.distlock.support.LockNode;
import dev.distlock.test.TestLocks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class TenantTest {

  @RegisterExtension
  static final LockedApp app = new LockedApp(TenantSamples.class, Publishers.class);

  private final DistributedLocks locks = app.locks();
  private final Publishers locked = app.bean(Publishers.class);
  private final String key = LockedApp.newKey();

  static class Recording implements LockKeyCustomizer {
    final List<String> seen = new ArrayList<>();

    @Override
    public String customize(String key) {
      seen.add(key);
      return key.equals("bad") ? null : "final-" + key;
    }
  }

  static class SelfCalling {
    @DistributedLock(key = "'job'")
    public void outer() {
      inner();
    }

    @DistributedLock(key = "'job'")
    public void inner() {}
  }

  @AfterEach
  void resetTenant() {
    Tenant.NAME.remove();
  }

  @Test
  void tenantsDoNotExcludeEachOther() {
    try (LockHandle ofA = locks.acquire(key, Duration.ZERO)) {
      assertThat(app.isLocked("a:" + key)).isTrue();
      assertThat(locks.inspect(key)).isPresent();
      assertThatThrownBy(() -> locked.generic(key, () -> "ran"))
          .isInstanceOf(LockBusyException.class);

      Tenant.NAME.set("b");
      assertThat(locks.inspect(key)).isEmpty();
      assertThat(locked.generic(key, () -> app.isLocked("b:" + key))).isTrue();
      assertThat(ofA.fencingToken(key)).isEqualTo(ofA.fencingToken(ofA.key()));
    }
  }

  @Test
  void publisherHasTheTenantOfItsCaller() {
    Tenant.NAME.set("b");
    Mono<Boolean> call = locked.mono(key, Mono.fromSupplier(() -> app.isLocked("b:" + key)));

    assertThat(call.subscribeOn(Schedulers.boundedElastic()).block()).isTrue();
  }

  @Test
  void unlockFreesWhatWasTakenWhoeverTheTenantIsByThen() {
    Lock ofA = locks.asLock(key);
    Lock ofB = locks.asLock(key);
    assertThat(ofA.tryLock()).isTrue();
    assertThat(locked.generic(key, () -> "re-entered")).isEqualTo("re-entered");
    Tenant.NAME.set("b");
    assertThat(ofB.tryLock()).isTrue();
    Tenant.NAME.set("c");

    ofA.unlock();
    assertThat(List.of(app.isLocked("a:" + key), app.isLocked("b:" + key)))
        .containsExactly(false, true);
    locks.asLock(key).unlock();
    assertThat(app.isLocked("b:" + key)).isFalse();
  }

  @Test
  void beanRunsOnceForEachKeyAndTestLocksTakeTheFinalOne() {
    try (LockNode node = LockNode.start(LockNode.LOCAL, Recording.class)) {
      node.locks().acquire(List.of("x", "y", "x"), LockOptions.defaults()).close();
      node.bean(TestLocks.class).makeBusy("final-z");

      assertThat(node.locks().asLock("z").tryLock()).isFalse();
      assertThat(node.bean(Recording.class).seen).containsExactly("x", "y", "z");
      assertThatThrownBy(() -> node.locks().tryAcquire("bad")).isInstanceOf(LockKeyException.class);
    }
  }

  @Test
  void noSelfCallHoldsTheSameLockBesideACustomizer() {
    LockNode.start(LockNode.LOCAL, SelfCalling.class).close();

    assertThatThrownBy(() -> LockNode.start(LockNode.LOCAL, SelfCalling.class, TenantSamples.class))
        .hasStackTraceContaining("calls it through this")
        .hasStackTraceContaining("LockKeyCustomizer");
  }
}
