package dev.distlock.internal.declaration;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Collects the mistakes of checks that do not depend on each other, to report them together. */
public final class Mistakes {

  private @Nullable DeclarationMistake found;

  public void add(DeclarationMistake mistake) {
    if (found == null) {
      found = mistake;
    } else {
      found.include(mistake);
    }
  }

  /** Runs a check, and keeps the mistake that it throws. */
  public void check(Runnable check) {
    try {
      check.run();
    } catch (DeclarationMistake mistake) {
      add(mistake);
    }
  }

  /** Runs a step now. What it returns gives the step's result, or throws its mistake again. */
  <T> Supplier<T> attempt(Supplier<T> step) {
    try {
      T result = step.get();
      return () -> result;
    } catch (DeclarationMistake mistake) {
      add(mistake);
      return () -> {
        throw mistake;
      };
    }
  }

  public boolean isEmpty() {
    return found == null;
  }

  /** Throws the first mistake, which now reports the others too. */
  public void throwIfAny() {
    if (found != null) {
      throw found;
    }
  }
}
