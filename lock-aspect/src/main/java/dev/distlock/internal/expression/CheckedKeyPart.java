package dev.distlock.internal.expression;

import java.util.Objects;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;

/**
 * A node that refuses an unusable value on its way into a key's text. SpEL itself has no hook for
 * this: its {@code +} turns null into "null" without asking anyone.
 */
final class CheckedKeyPart extends SpelNodeImpl {

  private final KeyText key;
  private final String source;
  private final boolean mayBeNull;

  private CheckedKeyPart(SpelNodeImpl part, KeyText key, boolean mayBeNull) {
    super(part.getStartPosition(), part.getEndPosition(), part);
    this.key = key;
    this.source = part.toStringAST();
    this.mayBeNull = mayBeNull;
  }

  /**
   * Wraps every operand of {@code +} and {@code concat}, and every receiver of {@code toString()},
   * below the node.
   */
  static void insertInto(SpelNode node, KeyText key) {
    Object field = new DirectFieldAccessor(node).getPropertyValue("children");
    SpelNodeImpl[] children = (SpelNodeImpl[]) Objects.requireNonNull(field);
    for (int i = 0; i < children.length; i++) {
      insertInto(children[i], key);
      if (node instanceof OpPlus
          || (node instanceof MethodReference call && call.getName().equals("concat"))) {
        children[i] = new CheckedKeyPart(children[i], key, false);
      } else if (node instanceof CompoundExpression
          && i + 1 < children.length
          && children[i + 1].toStringAST().equals("toString()")) {
        children[i] = new CheckedKeyPart(children[i], key, true);
      }
    }
  }

  @Override
  public TypedValue getValueInternal(ExpressionState state) {
    TypedValue typed = children[0].getValueInternal(state);
    if (typed.getValue() != null || !mayBeNull) {
      key.checked(typed.getValue(), source);
    }
    return typed;
  }

  @Override
  public String toStringAST() {
    return source;
  }
}
