package dev.distlock.internal.expression;

/** Why a value is unfit to be part of a key, in words that can follow "has". */
record Flaw(String problem, String fix) {

  static Flaw of(Class<?> type, String problem, String fix) {
    return new Flaw("a " + type.getTypeName() + ", " + problem, fix);
  }

  @Override
  public String toString() {
    return problem + ". " + fix;
  }
}
