package dev.distlock.internal.declaration;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.VariableReference;

/**
 * Turns a key's syntax tree into a {@link Term}. What most keys are made of (literals, parameters,
 * getters, concatenation, lists) is evaluated directly, with the result that SpEL would give; the
 * rest is left to SpEL's interpreter. SpEL's compiler is no alternative: it cannot join a string to
 * a number, and it breaks when an argument's class changes.
 */
final class TermCompiler {

  private final Scope scope;

  TermCompiler(Scope scope) {
    this.scope = scope;
  }

  Term compile(SpelNode node) {
    if (node instanceof Literal literal) {
      Object value = literal.getLiteralValue().getValue();
      return (target, args) -> value;
    }
    if (isParameter(node)) {
      int index = scope.indexOf(Scope.nameOf(node));
      return (target, args) -> args[index];
    }
    if (isPropertyPath(node)) {
      Term path = compile(node.getChild(0));
      for (int i = 1; i < node.getChildCount(); i++) {
        path = new PropertyTerm(path, (PropertyOrFieldReference) node.getChild(i), scope);
      }
      return path;
    }
    if (isConcatenation(node)) {
      return concatenation(operands(node).toList());
    }
    if (node instanceof InlineList) {
      return list(children(node).map(this::compile).toArray(Term[]::new));
    }
    CheckedPart.insertInto(node);
    return scope.interpret(node);
  }

  private boolean isParameter(SpelNode node) {
    return node instanceof VariableReference && scope.indexOf(Scope.nameOf(node)) >= 0;
  }

  private boolean isPropertyPath(SpelNode node) {
    return node instanceof CompoundExpression
        && isParameter(node.getChild(0))
        && children(node).skip(1).allMatch(PropertyOrFieldReference.class::isInstance);
  }

  /** A sum is sure to be text only if one side is; {@code #a + #b} may be arithmetic. */
  private static boolean isConcatenation(SpelNode node) {
    return node instanceof OpPlus
        && node.getChildCount() == 2
        && children(node).anyMatch(side -> side instanceof StringLiteral || isConcatenation(side));
  }

  private static Stream<SpelNode> operands(SpelNode node) {
    return isConcatenation(node) ? children(node).flatMap(TermCompiler::operands) : Stream.of(node);
  }

  private static Stream<SpelNode> children(SpelNode node) {
    return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild);
  }

  private Term concatenation(List<SpelNode> operands) {
    String[] sources = operands.stream().map(SpelNode::toStringAST).toArray(String[]::new);
    Term[] parts = operands.stream().map(this::compile).toArray(Term[]::new);
    if (parts.length == 2) {
      return (target, args) ->
          KeyText.of(parts[0].value(target, args), sources[0])
              .concat(KeyText.of(parts[1].value(target, args), sources[1]));
    }
    return (target, args) -> {
      StringBuilder key = new StringBuilder(64);
      for (int i = 0; i < parts.length; i++) {
        key.append(KeyText.of(parts[i].value(target, args), sources[i]));
      }
      return key.toString();
    };
  }

  private static Term list(Term[] elements) {
    return (target, args) -> {
      List<@Nullable Object> values = new ArrayList<>(elements.length);
      for (Term element : elements) {
        values.add(element.value(target, args));
      }
      return values;
    };
  }
}
