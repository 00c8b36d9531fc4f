package dev.distlock.internal.declaration;

import org.jspecify.annotations.Nullable;

/** What is wrong with a declaration and how to fix it, before the method and bean are added. */
final class Mistake extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String problem;
  private final String fix;

  Mistake(String problem, String fix) {
    this(problem, fix, null);
  }

  Mistake(String problem, String fix, @Nullable Throwable cause) {
    super(problem, cause);
    this.problem = problem;
    this.fix = fix;
  }

  String problem() {
    return problem;
  }

  String fix() {
    return fix;
  }
}
