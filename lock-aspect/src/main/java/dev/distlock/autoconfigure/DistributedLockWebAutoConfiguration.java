package dev.distlock.autoconfigure;

import dev.distlock.internal.web.MvcLockProblems;
import dev.distlock.internal.web.WebFluxLockProblems;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Answers 409 for a busy lock and 503 for an unavailable one, unless the application answers. */
@AutoConfiguration(
    beforeName = {
      "org.springframework.boot.autoconfigure.web.reactive.error.ErrorWebFluxAutoConfiguration",
      "org.springframework.boot.webflux.autoconfigure.error.ErrorWebFluxAutoConfiguration"
    })
public final class DistributedLockWebAutoConfiguration {

  DistributedLockWebAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
  @ConditionalOnClass(name = "org.springframework.web.servlet.HandlerExceptionResolver")
  @Import(MvcLockProblems.class)
  static class Mvc {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  @ConditionalOnMissingBean(
      type = {
        "org.springframework.boot.web.reactive.error.ErrorWebExceptionHandler",
        "org.springframework.boot.webflux.error.ErrorWebExceptionHandler"
      })
  @Import(WebFluxLockProblems.class)
  static class WebFlux {}
}
