package dev.distlock.internal.expression;

import org.jspecify.annotations.Nullable;

/** What is wrong with a declaration and how to fix it, before the method and bean are added. */
public final class DeclarationMistake extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String problem;
  private final String fix;

  public DeclarationMistake(String problem, String fix) {
    this(problem, fix, null);
  }

  public DeclarationMistake(String problem, String fix, @Nullable Throwable cause) {
    super(problem, cause);
    this.problem = problem;
    this.fix = fix;
  }

  public String problem() {
    return problem;
  }

  public String fix() {
    return fix;
  }
}
