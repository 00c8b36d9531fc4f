package dev.distlock.internal.declaration;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/** Parses and checks the SpEL of keys and conditions. */
final class Expressions {

  private final SpelExpressionParser parser = new SpelExpressionParser();
  private final StandardEvaluationContext shared = new StandardEvaluationContext();
  private final BeanFactory beanFactory;

  Expressions(ConfigurableListableBeanFactory beanFactory) {
    this.beanFactory = beanFactory;
    shared.setBeanResolver(new BeanFactoryResolver(beanFactory));
    shared.setTypeLocator(new StandardTypeLocator(beanFactory.getBeanClassLoader()));
  }

  KeyExpression key(String text, LockedMethod locked) {
    if (text.isEmpty()) {
      throw new Mistake(
          "its key is blank", "Write a key, or leave it out to lock on the method's name");
    }
    Scope scope = new Scope(locked, shared);
    Spelling spelling = Spelling.ofKey(text);
    SpelNode tree = parse(spelling);
    new ExpressionCheck(spelling, scope, beanFactory).check(tree);
    return new KeyExpression(text, new TermCompiler(scope).compile(tree));
  }

  Condition condition(String text, LockedMethod locked) {
    Scope scope = new Scope(locked, shared);
    Spelling spelling = Spelling.ofCondition(text);
    SpelNode tree = parse(spelling);
    Class<?> type = new ExpressionCheck(spelling, scope, beanFactory).check(tree);
    if (!type.isAssignableFrom(Boolean.class) && type != String.class) {
      throw spelling.misspelled("gives " + type.getSimpleName() + ", not true or false");
    }
    return new Condition(text, scope.interpret(tree));
  }

  private SpelNode parse(Spelling spelling) {
    try {
      return parser.parseRaw(spelling.text()).getAST();
    } catch (ParseException | EvaluationException invalid) {
      throw spelling.misspelled("is not valid SpEL (" + invalid.getSimpleMessage() + ")");
    } catch (IllegalStateException invalid) {
      // How SpEL's tokenizer reports a character that it does not know.
      throw spelling.misspelled("is not valid SpEL (" + invalid.getMessage() + ")");
    }
  }
}
