package dev.distlock.internal.declaration;

import dev.distlock.internal.Text;
import dev.distlock.internal.expression.DeclarationMistake;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Resolves <code>${...}</code> in an attribute's own text, once. Arguments never pass here. */
final class Placeholders {

  private static final String FIX = "Define the property, or give it a default: ${name:default}";

  private final ConfigurableListableBeanFactory beanFactory;

  Placeholders(ConfigurableListableBeanFactory beanFactory) {
    this.beanFactory = beanFactory;
  }

  String resolve(String attribute, String text) {
    if (!text.contains("${")) {
      return text.strip();
    }
    String problem = attribute + " " + Text.quote(text) + " has a placeholder with no value";
    String resolved;
    try {
      resolved = beanFactory.resolveEmbeddedValue(text);
    } catch (IllegalArgumentException unresolved) {
      throw new DeclarationMistake(problem, FIX, unresolved);
    }
    // A context without a placeholder configurer leaves unknown placeholders in the text.
    if (resolved == null || (resolved.contains("${") && !text.contains("\\${"))) {
      throw new DeclarationMistake(problem, FIX);
    }
    return resolved.strip();
  }
}
