package dev.distlock.demo.shop;

import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** What the database's name columns can hold. The lock itself takes any text as a key. */
final class Names {

  private Names() {}

  static void check(String field, @Nullable String name) {
    Assert.isTrue(
        name != null
            && !name.isBlank()
            && name.length() <= 100
            && name.chars().noneMatch(Character::isISOControl),
        () -> field + " must be 1 to 100 printable characters");
  }
}
