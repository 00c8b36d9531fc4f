package dev.distlock.autoconfigure;

import dev.distlock.internal.Text;
import dev.distlock.internal.declaration.DeclarationMistake;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/**
 * Shows a refused start-up as Boot's description and action, in place of a stack trace. It goes
 * before Boot's analyzers, which would bury the reason for a refused setting in a binding error.
 */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class LockFailureAnalyzer implements FailureAnalyzer {

  @Override
  public @Nullable FailureAnalysis analyze(Throwable failure) {
    if (failure instanceof DeclarationMistake mistake) {
      return new FailureAnalysis(mistake.description(), mistake.action(), failure);
    }
    if (failure instanceof UnfitFactoryException unfit) {
      return new FailureAnalysis(unfit.description(), unfit.action(), failure);
    }
    if (failure instanceof InvalidConfigurationPropertyValueException setting
        && setting.getName().startsWith("distributed-lock.")) {
      String value = Text.quote(String.valueOf(setting.getValue()));
      return new FailureAnalysis(
          setting.getName() + " is " + value + ", which cannot work.",
          setting.getReason(),
          failure);
    }
    return failure.getCause() == null ? null : analyze(failure.getCause());
  }
}
