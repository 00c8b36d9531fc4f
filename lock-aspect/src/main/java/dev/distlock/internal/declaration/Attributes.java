package dev.distlock.internal.declaration;

import dev.distlock.internal.Text;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Reads the annotation's text attributes. Arguments never pass here. */
record Attributes(ConfigurableListableBeanFactory beans) {

  /**
   * Returns the attribute's value, which is absent if its text comes out blank.
   *
   * @param parser refuses a text with an {@link IllegalArgumentException} that gives the fix
   */
  <T> Optional<T> read(String attribute, String written, Function<String, T> parser) {
    String text = resolve(attribute, written);
    try {
      return text.isEmpty() ? Optional.empty() : Optional.of(parser.apply(text));
    } catch (IllegalArgumentException refused) {
      throw new DeclarationMistake(
          attribute + " " + Text.quote(text) + " is refused", String.valueOf(refused.getMessage()));
    }
  }

  /** Resolves <code>${...}</code> in the attribute's own text, once. */
  String resolve(String attribute, String text) {
    String reason = "";
    try {
      String resolved = text.contains("${") ? beans.resolveEmbeddedValue(text) : text;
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
