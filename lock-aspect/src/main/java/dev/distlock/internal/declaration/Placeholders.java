package dev.distlock.internal.declaration;

import dev.distlock.internal.Text;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Resolves <code>${...}</code> in an attribute's own text, once. A call's arguments never pass
 * here, so a caller cannot read a property by putting a placeholder in one.
 */
final class Placeholders {

  private final ConfigurableListableBeanFactory beans;

  Placeholders(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Returns the attribute's text with its placeholders' values, and no space around it. */
  String resolve(String attribute, String text) {
    if (!text.contains("${")) {
      return text.strip();
    }
    String resolved;
    try {
      resolved = beans.resolveEmbeddedValue(text);
    } catch (IllegalArgumentException unresolved) {
      throw noValue(attribute, text, " (" + unresolved.getMessage() + ")");
    }
    // A context without a placeholder configurer leaves unknown placeholders in the text.
    boolean escaped = text.contains("\\${");
    if (resolved == null || (resolved.contains("${") && !escaped)) {
      throw noValue(attribute, text, "");
    }
    return resolved.strip();
  }

  private static DeclarationMistake noValue(String attribute, String text, String detail) {
    return new DeclarationMistake(
        attribute + " " + Text.quote(text) + " has a placeholder with no value" + detail,
        "Define the property, or give it a default: ${name:default}");
  }
}
