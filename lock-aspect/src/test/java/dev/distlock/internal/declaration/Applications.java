package dev.distlock.internal.declaration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.autoconfigure.DistributedLockAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;

/** Starts beans under the real auto-configuration, on the local store. */
final class Applications {

  private Applications() {}

  static ApplicationContextRunner with(Class<?>... beans) {
    return new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                AopAutoConfiguration.class, DistributedLockAutoConfiguration.class))
        .withPropertyValues("distributed-lock.store=local")
        .withUserConfiguration(beans);
  }

  static void assertStarts(ApplicationContextRunner application) {
    application.run(context -> assertThat(context).hasNotFailed());
  }

  static void assertRefused(ApplicationContextRunner application, String... message) {
    application.run(
        context -> {
          assertThat(context).hasFailed();
          assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
              .isInstanceOf(InvalidDeclarationException.class)
              .hasMessageContainingAll(message);
        });
  }
}
