package dev.distlock.demo.launcher;

import org.springframework.core.NestedExceptionUtils;

/** Something the user can put right. The message is all that is shown. */
final class DemoException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  DemoException(String message) {
    super(message);
  }

  DemoException(String problem, Throwable cause, String fix) {
    super(
        "%s (%s). %s"
            .formatted(problem, NestedExceptionUtils.getMostSpecificCause(cause).getMessage(), fix),
        cause);
  }
}
