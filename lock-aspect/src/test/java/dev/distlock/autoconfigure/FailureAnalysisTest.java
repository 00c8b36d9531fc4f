package dev.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.testkit.RedisServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.BeansException;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
class FailureAnalysisTest {

  private static final String STORE_IS_BLAMED = "distributed-lock.store is";

  @ImportAutoConfiguration(DistributedLockAutoConfiguration.class)
  static class NoRedis {}

  static class StaticReplicaList extends NoRedis {
    @Bean
    LettuceConnectionFactory factory(Environment environment) {
      int port = environment.getRequiredProperty("spring.data.redis.port", Integer.class);
      return new LettuceConnectionFactory(
          new RedisStaticMasterReplicaConfiguration("127.0.0.1", port));
    }
  }

  private static SpringApplicationBuilder builder(Class<?> application, String... settings) {
    return new SpringApplicationBuilder(application)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .properties(settings);
  }

  private static String analysis(CapturedOutput output, Class<?> application, String... settings) {
    assertThatThrownBy(builder(application, settings)::run).isInstanceOf(BeansException.class);
    assertThat(output).contains("APPLICATION FAILED TO START").doesNotContain("\tat ");
    return output.getAll().substring(output.getAll().indexOf("Description:"));
  }

  @Test
  void missingConnectionFactoryIsExplained(CapturedOutput output) {
    assertThat(analysis(output, NoRedis.class))
        .containsSubsequence("no RedisConnectionFactory", "Action:", "store=local")
        .doesNotContain(STORE_IS_BLAMED);
  }

  @Test
  void badValueIsExplained(CapturedOutput output) {
    assertThat(analysis(output, NoRedis.class, "distributed-lock.leaseTime=30"))
        .containsSubsequence("distributed-lock.lease-time is '30'", "Action:", "30ms or 30s");
  }

  @Test
  void misspeltNameIsExplained(CapturedOutput output) {
    assertThat(analysis(output, NoRedis.class, "distributed-lock.leese-time=30s"))
        .containsSubsequence("distributed-lock.leese-time", "unbound");
  }

  @Test
  void driverThatCannotAwaitReplicasIsExplained(CapturedOutput output) {
    try (RedisServer redis = RedisServer.start()) {
      String port = "spring.data.redis.port=" + redis.port();
      assertThat(analysis(output, StaticReplicaList.class, port, "distributed-lock.replica-acks=1"))
          .containsIgnoringWhitespaces(
              "Description: Distributed locks cannot work with this %s. Action: %s"
                  .formatted(
                      LettuceConnectionFactory.class.getName(), "distributed-lock.replica-acks"))
          .contains("Remove the setting")
          .doesNotContain("distributed-lock.store");
    }
  }

  @Test
  void unfitFactoryKeepsItsCauseAndIsNotBlamedOnTheStoreSetting() {
    try (RedisServer redis = RedisServer.start()) {
      SpringApplicationBuilder application =
          builder(
              StaticReplicaList.class,
              "spring.data.redis.port=" + redis.port(),
              "distributed-lock.replica-acks=1");

      Throwable failure = catchThrowable(application::run);

      assertThat(failure)
          .hasMessageNotContaining("distributed-lock.store")
          .rootCause()
          .isExactlyInstanceOf(IllegalStateException.class)
          .hasMessageStartingWith("distributed-lock.replica-acks");
      assertThat(new LockFailureAnalyzer().analyze(failure).getCause())
          .cause()
          .isSameAs(NestedExceptionUtils.getRootCause(failure));
    }
  }
}
