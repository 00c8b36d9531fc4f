package dev.distlock.internal.expression;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/**
 * Parses the SpEL of one method's keys and conditions. What cannot work is refused with an {@link
 * IllegalArgumentException}, whose message gives the cause and the fix.
 */
public record LockExpressionParser(
    MethodVariables variables, ConfigurableListableBeanFactory beans) {

  public LockExpression key(String text) {
    LockExpression key = parse(text);
    new ExpressionCheck(key, beans).checkKey();
    CheckedKeyPart.insertInto(key.tree(), new KeyText(text));
    return key;
  }

  public LockExpression condition(String text) {
    LockExpression condition = parse(text);
    new ExpressionCheck(condition, beans).checkCondition();
    return condition;
  }

  private LockExpression parse(String text) {
    StandardEvaluationContext shared = new StandardEvaluationContext();
    shared.setBeanResolver(new BeanFactoryResolver(beans));
    shared.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
    // Creates the lazy resolvers now, before threads share them.
    shared.applyDelegatesTo(new StandardEvaluationContext());
    try {
      SpelNode tree = new SpelExpressionParser().parseRaw(text).getAST();
      return new LockExpression(text, tree, variables, shared);
    } catch (ExpressionException | IllegalStateException invalid) {
      // The second is how SpEL's tokenizer reports a character that it does not know.
      throw new IllegalArgumentException(
          "It is not valid SpEL (" + invalid.getMessage() + "). " + ExpressionCheck.SPELLING,
          invalid);
    }
  }
}
