package dev.distlock.internal.store;

/** What a logged stack trace shows of a failure, and the message for a client must not. */
public final class Detail extends Exception {

  private static final long serialVersionUID = 1L;

  public Detail(String text, StackTraceElement... where) {
    super(text, null, false, where.length > 0);
    setStackTrace(where);
  }
}
