package dev.distlock.internal.declaration;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows an invalid declaration as Boot's description and action, in place of a stack trace. */
final class InvalidDeclarationFailureAnalyzer
    extends AbstractFailureAnalyzer<InvalidDeclarationException> {

  @Override
  protected FailureAnalysis analyze(Throwable rootFailure, InvalidDeclarationException cause) {
    return new FailureAnalysis(cause.description(), cause.action(), cause);
  }
}
