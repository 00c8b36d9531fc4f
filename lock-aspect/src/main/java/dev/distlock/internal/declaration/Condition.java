package dev.distlock.internal.declaration;

import dev.distlock.LockKeyException;
import dev.distlock.internal.Text;
import org.springframework.core.convert.support.DefaultConversionService;

/** Decides whether a call takes its lock. Only a definite false lets it run without. */
final class Condition {

  private final String text;
  private final Term term;

  Condition(String text, Term term) {
    this.text = text;
    this.term = term;
  }

  boolean holds(Object target, Object[] args) {
    Boolean verdict;
    try {
      Object value = term.value(target, args);
      verdict =
          value instanceof Boolean plain
              ? plain
              : DefaultConversionService.getSharedInstance().convert(value, Boolean.class);
    } catch (RuntimeException failure) {
      throw new LockKeyException(
          text, "this condition failed with " + Text.quote(failure.toString()), failure);
    }
    if (verdict == null) {
      throw new LockKeyException(
          text, "this condition is null, not true or false. Give a default with ?:", null);
    }
    return verdict;
  }
}
