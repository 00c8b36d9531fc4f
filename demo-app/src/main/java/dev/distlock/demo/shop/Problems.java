package dev.distlock.demo.shop;

import dev.distlock.LockLostException;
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

/** Answers the shop's own failures. The library answers for a busy or unavailable lock. */
@RestControllerAdvice
class Problems extends ResponseEntityExceptionHandler {

  /** In this shop a lost lock always rolls the transaction back, so a retry is safe. */
  @ExceptionHandler({LockLostException.class, OptimisticLockingFailureException.class})
  ProblemDetail rolledBack(RuntimeException e) {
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
