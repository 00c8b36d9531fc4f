package dev.distlock.internal.declaration;

import dev.distlock.internal.Text;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Resolves <code>${...}</code> in an attribute's own text, once. Arguments never pass here. */
record Placeholders(ConfigurableListableBeanFactory beanFactory) {

  String resolve(String attribute, String text) {
    if (!text.contains("${")) {
      return text.strip();
    }
    String reason = "";
    try {
      String resolved = beanFactory.resolveEmbeddedValue(text);
      // A context without a placeholder configurer leaves unknown placeholders in the text.
      if (resolved != null && (!resolved.contains("${") || text.contains("\\${"))) {
        return resolved.strip();
      }
    } catch (IllegalArgumentException unresolved) {
      reason = " (" + unresolved.getMessage() + ")";
    }
    throw new DeclarationMistake(
        attribute + " " + Text.quote(text) + " has a placeholder with no value" + reason,
        "Define the property, or give it a default: ${name:default}");
  }
}
