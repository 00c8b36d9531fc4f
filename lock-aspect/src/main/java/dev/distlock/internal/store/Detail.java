package dev.distlock.internal.store;

/**
 * Carries facts for operators, such as a host or a holder, as a cause or a suppressed exception. A
 * logged stack trace shows them. The failure's own message, which clients may see, does not.
 */
public final class Detail extends Exception {

  private static final long serialVersionUID = 1L;

  public Detail(String text, StackTraceElement... where) {
    super(text, null, false, where.length > 0);
    setStackTrace(where);
  }
}
