package dev.distlock.internal.expression;

import dev.distlock.internal.Text;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpDec;
import org.springframework.expression.spel.ast.OpInc;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * Finds at start-up what SpEL would report only at a call, or never: it reads an unknown variable
 * as null. Follows declared types through the expression, with {@code Object} for "not known".
 */
record ExpressionCheck(LockExpression expression, BeanFactory beans) {

  static final String SPELLING =
      "Put text in single quotes and # before a parameter, as in 'order:' + #id or #amount > 0";

  private static final Pattern QUOTED = Pattern.compile("'[^']*'|\"[^\"]*\"");
  private static final Pattern VARIABLE_IN_TEXT = Pattern.compile("#\\{?#?(\\w+)");

  /** {@code 'order:#id'} is valid SpEL, and would be the same key for every order. */
  void checkKey() {
    typeOf(expression.tree(), ExpressionRoot.class, ExpressionRoot.class);
    for (MatchResult quoted : QUOTED.matcher(expression.text()).results().toList()) {
      Matcher variable = VARIABLE_IN_TEXT.matcher(quoted.group());
      while (variable.find()) {
        Assert.isTrue(
            expression.variables().indexOf(variable.group(1)) < 0,
            "It has #" + variable.group(1) + " inside quotes, where it is only text. " + SPELLING);
      }
    }
  }

  void checkCondition() {
    Class<?> type = typeOf(expression.tree(), ExpressionRoot.class, ExpressionRoot.class);
    Assert.isTrue(
        type.isAssignableFrom(Boolean.class) || type == String.class,
        "It gives " + type.getSimpleName() + ", not true or false. Write a test, as in #n > 0");
  }

  /**
   * Checks a node that is applied to {@code receiver}, where {@code self} is the root object or, in
   * a selection or projection, the element.
   */
  private Class<?> typeOf(SpelNode node, Class<?> receiver, Class<?> self) {
    if (node instanceof CompoundExpression) {
      Class<?> type = receiver;
      for (int i = 0; i < node.getChildCount(); i++) {
        type = typeOf(node.getChild(i), type, self);
      }
      return type;
    }
    Class<?> inner = node instanceof Projection || node instanceof Selection ? Object.class : self;
    for (int i = 0; i < node.getChildCount(); i++) {
      if (!isMapKey(node, i)) {
        typeOf(node.getChild(i), inner, inner);
      }
    }
    return ClassUtils.resolvePrimitiveIfNecessary(ownType(node, receiver));
  }

  private Class<?> ownType(SpelNode node, Class<?> receiver) {
    if (node instanceof VariableReference) {
      return switch (node.toStringAST()) {
        case "#root" -> ExpressionRoot.class;
        case "#this" -> receiver;
        default -> expression.variables().typeOf(node.toStringAST().substring(1));
      };
    }
    if (node instanceof PropertyOrFieldReference property) {
      return new TypeMembers().typeOfProperty(receiver, property.getName());
    }
    if (node instanceof MethodReference method) {
      TypeMembers.checkMethod(receiver, method.getName());
    } else if (node instanceof TypeReference) {
      checkType(node);
    } else if (node instanceof BeanReference) {
      String name = node.toStringAST().replaceAll("^@|'", "");
      Assert.isTrue(
          beans.containsBean(name),
          "There is no bean " + Text.quote(name) + ". Correct the name, or define that bean");
    } else if (node instanceof FunctionReference) {
      throw new IllegalArgumentException(
          "It calls a function, and none is defined. Write @bean.method() or T(type).method()");
    } else if (node instanceof Assign || node instanceof OpInc || node instanceof OpDec) {
      throw new IllegalArgumentException("It assigns a value. To compare, write ==");
    }
    return Object.class;
  }

  /** SpEL reads a bare word as text in {@code map[word]} and in <code>{word: value}</code>. */
  private static boolean isMapKey(SpelNode parent, int child) {
    return parent.getChild(child) instanceof PropertyOrFieldReference
        && (parent instanceof Indexer || (parent instanceof InlineMap && child % 2 == 0));
  }

  private void checkType(SpelNode reference) {
    try {
      reference.getValue(new ExpressionState(expression.shared()));
    } catch (EvaluationException unknown) {
      throw new IllegalArgumentException(
          reference.toStringAST() + " is unknown. Write a full name, as in T(java.util.UUID)",
          unknown);
    }
  }
}
