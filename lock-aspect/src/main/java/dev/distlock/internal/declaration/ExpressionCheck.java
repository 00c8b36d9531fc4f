package dev.distlock.internal.declaration;

import dev.distlock.internal.Text;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.expression.EvaluationException;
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
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.ClassUtils;

/**
 * Finds at start-up what SpEL would report only at a call, or never: it reads an unknown variable
 * as null. Follows declared types through the expression, with {@code Object} for "not known".
 */
final class ExpressionCheck {

  private static final Pattern VARIABLE_IN_TEXT = Pattern.compile("#\\{?#?(\\w+)");

  private final Spelling spelling;
  private final Scope scope;
  private final BeanFactory beanFactory;

  ExpressionCheck(Spelling spelling, Scope scope, BeanFactory beanFactory) {
    this.spelling = spelling;
    this.scope = scope;
    this.beanFactory = beanFactory;
  }

  /** Returns the type of the expression's value. */
  Class<?> check(SpelNode tree) {
    return typeOf(tree, Root.class, Root.class);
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
    if (node instanceof TypeReference) {
      return findType(node);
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
      return variable(Scope.nameOf(node), receiver);
    }
    if (node instanceof PropertyOrFieldReference property) {
      return property(property.getName(), receiver);
    }
    if (node instanceof MethodReference method) {
      checkMethod(method.getName(), receiver);
    } else if (node instanceof StringLiteral literal) {
      checkText(String.valueOf(literal.getLiteralValue().getValue()));
    } else if (node instanceof BeanReference) {
      checkBean(node.toStringAST());
    } else if (node instanceof FunctionReference) {
      throw spelling.mistake(
          "calls a function, and none is defined",
          "Call a method: @bean.method() or T(type).method()");
    } else if (node instanceof Assign || node instanceof OpInc || node instanceof OpDec) {
      throw spelling.mistake("assigns a value", "Only read values; to compare, write ==");
    }
    return Object.class;
  }

  /** SpEL reads a bare word as text in {@code map[word]} and in <code>{word: value}</code>. */
  private static boolean isMapKey(SpelNode parent, int child) {
    return parent.getChild(child) instanceof PropertyOrFieldReference
        && (parent instanceof Indexer || (parent instanceof InlineMap && child % 2 == 0));
  }

  private Class<?> variable(String name, Class<?> receiver) {
    if (name.equals("root") || name.equals("this")) {
      return name.equals("root") ? Root.class : receiver;
    }
    int index = scope.indexOf(name);
    if (index < 0) {
      throw spelling.mistake(
          "uses #" + name + ", which is not a parameter", scope.variablesAdvice());
    }
    return scope.typeOf(index);
  }

  private Class<?> property(String name, Class<?> receiver) {
    Class<?> type = Members.propertyType(receiver, name);
    if (type != null || !Members.areAllKnown(receiver)) {
      return type == null ? Object.class : type;
    }
    if (receiver != Root.class) {
      throw lacks(receiver, "property " + name);
    }
    String problem = "has the bare word " + name + ", which SpEL reads as a property";
    throw scope.indexOf(name) < 0
        ? spelling.misspelled(problem)
        : spelling.mistake(
            problem, "Write #" + name + " for the parameter, or '" + name + "' for text");
  }

  private void checkMethod(String name, Class<?> receiver) {
    if (Members.areAllKnown(receiver) && !Members.hasMethod(receiver, name)) {
      throw receiver == Root.class
          ? spelling.mistake(
              "calls " + name + "() on nothing",
              "For a method of this bean, write target." + name + "()")
          : lacks(receiver, "method " + name);
    }
  }

  private Mistake lacks(Class<?> type, String member) {
    return spelling.mistake(
        "uses the " + member + ", which " + type.getName() + " does not have",
        "Correct the name, or make that member public");
  }

  /** {@code 'order:#id'} is valid SpEL, and would be the same key for every order. */
  private void checkText(String text) {
    Matcher variable = VARIABLE_IN_TEXT.matcher(text);
    while (spelling.attribute().equals("key") && variable.find()) {
      if (scope.indexOf(variable.group(1)) >= 0) {
        throw spelling.misspelled(
            "has #" + variable.group(1) + " inside quotes, where it is only text");
      }
    }
  }

  private void checkBean(String reference) {
    String name = reference.replaceAll("^@|'", "");
    if (!beanFactory.containsBean(name)) {
      throw spelling.mistake(
          "refers to the bean " + Text.quote(name) + ", which does not exist",
          "Correct the name, or define that bean");
    }
  }

  private Class<?> findType(SpelNode reference) {
    try {
      scope.interpret(reference).value(this, new Object[0]);
      return Object.class;
    } catch (EvaluationException unknown) {
      throw spelling.mistake(
          "refers to " + reference.toStringAST() + ", which is not on the class path",
          "Write the type's full name, as in T(java.util.UUID)");
    }
  }
}
