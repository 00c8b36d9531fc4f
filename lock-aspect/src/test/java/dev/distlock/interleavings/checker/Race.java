package dev.distlock.interleavings.checker;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * A few things that happen at once. For each schedule, a public constructor sets the scene, each
 * {@link OnItsOwnThread} method runs once, and then {@link #check} looks at the outcome.
 */
public interface Race {

  /** Marks a public method without parameters. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.METHOD)
  @interface OnItsOwnThread {}

  void check();

  static void require(boolean holds, String rule) {
    if (!holds) {
      throw new AssertionError("Broken rule: " + rule);
    }
  }
}
