package dev.distlock.async;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLock;
import dev.distlock.LockHandle;
import dev.distlock.support.LockNode;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Mono;

/** A publisher's key and condition may read state that has changed by the subscription. */
class KeyAtTheCallTest {

  private static final Mono<String> KEY =
      Mono.deferContextual(
          context ->
              Mono.just(
                  context
                      .<LockHandle>getOrEmpty(LockHandle.class)
                      .map(LockHandle::key)
                      .orElse("none")));

  private final LockNode node = LockNode.start(LockNode.LOCAL, Reports.class);
  private final Reports reports = node.bean(Reports.class);

  public static class Reports {
    private final AtomicReference<String> tenant = new AtomicReference<>("a");

    public String tenant() {
      return tenant.get();
    }

    public void switchTo(String next) {
      tenant.set(next);
    }

    @DistributedLock(key = "target.tenant()", condition = "target.tenant() != 'guest'")
    public Mono<String> called() {
      return KEY;
    }

    @Scheduled(cron = "-")
    @DistributedLock(key = "target.tenant()")
    public Mono<String> scheduled() {
      return KEY;
    }
  }

  @AfterEach
  void close() {
    node.close();
  }

  @Test
  void callKeepsItsKeyAndCondition() {
    Mono<String> ofA = reports.called();
    reports.switchTo("guest");
    Mono<String> ofGuest = reports.called();
    reports.switchTo("b");

    assertThat(ofA.concatWith(ofGuest).collectList().block()).containsExactly("a", "none");
  }

  @Test
  void scheduledPublisherGetsANewKeyAtEachTick() {
    Mono<String> job = reports.scheduled();
    reports.switchTo("b");

    assertThat(job.block()).isEqualTo("b");
  }
}
