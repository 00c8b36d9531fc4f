package dev.distlock.web;

import dev.distlock.LockBusyException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The sample of docs/reference.md. */
@RestController
class HttpSamples {
  @GetMapping("/handled")
  void handled() {
    throw new LockBusyException("secret");
  }

  @ExceptionHandler
  ProblemDetail busy(LockBusyException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.TOO_MANY_REQUESTS, "One at a time, please.");
  }
}
