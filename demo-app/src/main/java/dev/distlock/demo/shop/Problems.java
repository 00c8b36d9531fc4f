package dev.distlock.demo.shop;

import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;

/** Answers failures with RFC 9457 problem details. */
@RestControllerAdvice
class Problems extends ResponseEntityExceptionHandler {

  @ExceptionHandler
  ProblemDetail busy(LockBusyException e) {
    var problem =
        ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "Someone else is first. Try again.");
    problem.setProperty("key", e.key());
    return problem;
  }

  /** The work never began, or its transaction was rolled back, so a retry is safe. */
  @ExceptionHandler({
    LockUnavailableException.class,
    LockLostException.class,
    OptimisticLockingFailureException.class
  })
  ProblemDetail unavailable(RuntimeException e) {
    logger.warn(e.getMessage());
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.SERVICE_UNAVAILABLE, "Nothing was changed. Try again.");
  }

  @Override
  protected ResponseEntity<Object> handleHttpMessageNotReadable(
      HttpMessageNotReadableException e,
      HttpHeaders headers,
      HttpStatusCode status,
      WebRequest request) {
    String cause = e.getMostSpecificCause().getMessage();
    return ResponseEntity.of(ProblemDetail.forStatusAndDetail(status, cause)).build();
  }
}
