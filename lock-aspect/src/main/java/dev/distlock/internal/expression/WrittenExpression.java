package dev.distlock.internal.expression;

import dev.distlock.internal.Text;
import java.util.Locale;

/** An expression as the user wrote it, which every message about a mistake in it quotes. */
record WrittenExpression(Attribute attribute, String text) {

  /** The attributes of the annotation that hold SpEL. */
  enum Attribute {
    KEY,
    CONDITION
  }

  ExpressionMistake mistake(String problem, String fix) {
    String name = attribute.name().toLowerCase(Locale.ROOT);
    return new ExpressionMistake(name + " " + Text.quote(text) + " " + problem, fix);
  }

  /** Returns a mistake whose fix is to write the whole expression in another way. */
  ExpressionMistake misspelled(String problem) {
    return mistake(
        problem,
        switch (attribute) {
          case KEY ->
              "Put text in single quotes and join values to it with +, as in key = \"%s\""
                  .formatted(KeySpelling.correct(text));
          case CONDITION -> "Write a test, as in condition = \"#amount > 0\"";
        });
  }
}
