package dev.distlock.internal.startup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.internal.declaration.DeclarationMistake;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;

/** Starts beans under the real auto-configuration, on the local store. */
public final class Applications {

  private Applications() {}

  public static ApplicationContextRunner with(Class<?>... beans) {
    return new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                AopAutoConfiguration.class, DistributedLockAutoConfiguration.class))
        .withPropertyValues("distributed-lock.store=local")
        .withUserConfiguration(beans);
  }

  public static void assertStarts(ApplicationContextRunner application) {
    application.run(context -> assertThat(context).hasNotFailed());
  }

  public static void assertRefused(ApplicationContextRunner application, String... message) {
    application.run(
        context -> {
          assertThat(context).hasFailed();
          assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
              .isInstanceOf(DeclarationMistake.class)
              .hasMessageContainingAll(message);
        });
  }
}
