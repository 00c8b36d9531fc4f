package dev.distlock.internal.store;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Logs an exception that the library did not expect, where no caller may ever see it. */
public final class Unforeseen {

  private static final Log LOG = LogFactory.getLog(Unforeseen.class);

  private Unforeseen() {}

  /**
   * Logs the failure, and asks for a report.
   *
   * @param activity completes "failed unexpectedly while"
   */
  public static void log(String activity, Throwable failure) {
    LOG.error(
        "The lock library failed unexpectedly while "
            + activity
            + ". Please report this as a bug, with the stack trace",
        failure);
  }
}
