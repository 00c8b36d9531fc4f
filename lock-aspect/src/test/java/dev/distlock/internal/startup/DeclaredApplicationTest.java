package dev.distlock.internal.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockKeyException;
import dev.distlock.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.internal.declaration.DeclarationMistake;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Declarations under the real auto-configuration and aspect. */
class DeclaredApplicationTest {

  static class Orders {
    int runs;

    @DistributedLock(key = "'${shop}:' + #id", fallback = "later")
    public String pay(Long id) {
      runs++;
      return "paid";
    }

    String later(Long id, LockBusyException busy) {
      return id + " waits for " + busy.key();
    }

    public int runs() {
      return runs;
    }
  }

  static class Misspelled {
    @DistributedLock(key = "'order:' + #ordrId")
    public void pay(long orderId) {}
  }

  private final ApplicationContextRunner application =
      Applications.with().withPropertyValues("shop=north").withBean(Orders.class);

  @Test
  void bodyRunsOnlyWithAUsableKeyThatIsFree() {
    application.run(
        context -> {
          Orders orders = context.getBean(Orders.class);
          try (LockHandle held =
              context.getBean(DistributedLocks.class).acquire("north:1", Duration.ZERO)) {
            assertThat(orders.pay(1L)).isEqualTo("1 waits for " + held.key());
            assertThat(orders.pay(2L)).isEqualTo("paid");
          }
          assertThatExceptionOfType(LockKeyException.class)
              .isThrownBy(() -> orders.pay(null))
              .withMessageContaining("#id is null");
          assertThat(orders.runs()).isOne();
        });
  }

  @Test
  void applicationWithoutAspectsDoesNotStart() {
    application
        .withPropertyValues("spring.aop.auto=false")
        .run(
            context ->
                assertThat(context).getFailure().hasRootCauseInstanceOf(DeclarationMistake.class));
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void mistakeComesOutAsAFailureAnalysis(CapturedOutput output) {
    SpringApplication boot =
        new SpringApplication(
            AopAutoConfiguration.class, DistributedLockAutoConfiguration.class, Misspelled.class);
    boot.setWebApplicationType(WebApplicationType.NONE);

    assertThatThrownBy(() -> boot.run("--distributed-lock.store=local"))
        .hasRootCauseInstanceOf(DeclarationMistake.class);
    assertThat(output.getAll())
        .containsSubsequence(
            "APPLICATION FAILED TO START",
            "Description:",
            "Misspelled.pay(long) of bean",
            "#ordrId",
            "Action:",
            "Use one of its parameters: #orderId.");
  }
}
