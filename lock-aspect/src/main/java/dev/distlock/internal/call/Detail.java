package dev.distlock.internal.call;

/** What a logged stack trace shows of a failure, and the message for a client must not. */
final class Detail extends Exception {

  private static final long serialVersionUID = 1L;

  Detail(String text, StackTraceElement... where) {
    super(text, null, false, where.length > 0);
    setStackTrace(where);
  }
}
