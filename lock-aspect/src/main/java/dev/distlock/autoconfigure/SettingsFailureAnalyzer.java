package dev.distlock.autoconfigure;

import dev.distlock.internal.Text;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/**
 * Explains a setting that cannot work. It goes before Boot's analyzers, which bury the reason in a
 * binding error, and say nothing where the value is a default.
 */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class SettingsFailureAnalyzer
    extends AbstractFailureAnalyzer<InvalidConfigurationPropertyValueException> {

  @Override
  protected @Nullable FailureAnalysis analyze(
      Throwable rootFailure, InvalidConfigurationPropertyValueException cause) {
    if (!cause.getName().startsWith("distributed-lock.")) {
      return null;
    }
    String value = Text.quote(String.valueOf(cause.getValue()));
    return new FailureAnalysis(
        cause.getName() + " is " + value + ", which cannot work.", cause.getReason(), cause);
  }
}
