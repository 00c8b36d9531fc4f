package dev.distlock.internal.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/**
 * Answers a refused lock in Spring MVC. It has no order, so every other resolver is asked first.
 */
public final class MvcLockProblems implements HandlerExceptionResolver {

  @Override
  public @Nullable ModelAndView resolveException(
      HttpServletRequest request,
      HttpServletResponse response,
      @Nullable Object handler,
      Exception failure) {
    LockProblem problem = response.isCommitted() ? null : LockProblem.report(failure);
    if (problem == null) {
      return null;
    }
    response.setStatus(problem.status().value());
    problem.writeHeaders(response::setHeader);
    try {
      response.getOutputStream().write(problem.body());
    } catch (IOException clientGone) {
      // Nobody is left to answer.
    }
    return new ModelAndView();
  }
}
