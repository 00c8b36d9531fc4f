package dev.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Explains why the store refused the connection factory. */
final class UnfitFactoryFailureAnalyzer extends AbstractFailureAnalyzer<UnfitFactoryException> {

  @Override
  protected FailureAnalysis analyze(Throwable rootFailure, UnfitFactoryException cause) {
    return new FailureAnalysis(
        cause.getMessage(), requireNonNull(cause.getCause()).getMessage(), cause);
  }
}
