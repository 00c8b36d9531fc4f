package dev.distlock.internal.expression;

/** A key or condition cannot work as written. The caller knows the method, and adds it. */
public final class ExpressionMistake extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final String problem;
  private final String fix;

  ExpressionMistake(String problem, String fix) {
    super(problem + ". " + fix);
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
