package dev.distlock.internal.expression;

import dev.distlock.LockKeyException;
import dev.distlock.internal.expression.UnstableText.Flaws;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.StringUtils;

/**
 * Makes a key's expression refuse an unusable value on its way into the key's text. SpEL has no
 * hook for this: its {@code +} turns null into "null" without asking anyone.
 *
 * <p>So this class puts nodes of its own into the parsed tree. It is the only one that uses SpEL's
 * private API: the field {@code SpelNodeImpl.children}, and a subclass of {@code SpelNodeImpl}.
 */
final class KeyPartGuards {

  private static final String KEY_WITH_A_NULL_PART = "'order:' + null";

  private KeyPartGuards() {}

  /**
   * Guards every operand of {@code +} and {@code concat}, and every receiver of {@code toString()}.
   * {@link KeyMethodGuards} sees the other method calls, but not those written as a property.
   *
   * @throws IllegalStateException if the guards do not work in this version of SpEL
   */
  static void insertInto(SpelNode tree, KeyText key) {
    try {
      selfTest();
      insertBelow(tree, key);
    } catch (ReflectiveOperationException | LinkageError | RuntimeException changed) {
      throw new IllegalStateException(
          ("@DistributedLock cannot work with spring-expression %s: the private API has changed by"
                  + " which it keeps null and other unusable values out of a key. Use a version of"
                  + " Spring that this release of the lock library supports, or upgrade the library")
              .formatted(SpelNode.class.getPackage().getImplementationVersion()),
          changed);
    }
  }

  /** Were SpEL to bypass the guards, calls would silently share keys such as "order:null". */
  private static void selfTest() throws ReflectiveOperationException {
    SpelExpression sample = new SpelExpressionParser().parseRaw(KEY_WITH_A_NULL_PART);
    insertBelow(sample.getAST(), new KeyText(KEY_WITH_A_NULL_PART));
    Object key;
    try {
      key = sample.getValue();
    } catch (LockKeyException refusedAsItShouldBe) {
      return;
    }
    throw new IllegalStateException(KEY_WITH_A_NULL_PART + " was not refused, and gave " + key);
  }

  private static void insertBelow(SpelNode node, KeyText key) throws ReflectiveOperationException {
    SpelNodeImpl[] children = childrenOf(node);
    for (int i = 0; i < children.length; i++) {
      insertBelow(children[i], key);
      if (joinsItsOperands(node)) {
        children[i] = new Guard(children[i], key, Use.JOINED);
      } else if (isReceiverOf("toString()", node, i)) {
        children[i] = new Guard(children[i], key, Use.PRINTED);
      } else if (isReceiverOf("toString", node, i)) {
        children[i] = new Guard(children[i], key, Use.TO_STRING_PROPERTY);
      } else if (isReceiverOf("hashCode", node, i)) {
        children[i] = new Guard(children[i], key, Use.HASH_CODE_PROPERTY);
      }
    }
  }

  /** Returns the node's own array, so that a change to it changes the tree. */
  private static SpelNodeImpl[] childrenOf(SpelNode node) throws ReflectiveOperationException {
    Field children = SpelNodeImpl.class.getDeclaredField("children");
    children.setAccessible(true);
    return (SpelNodeImpl[]) children.get(node);
  }

  private static boolean joinsItsOperands(SpelNode node) {
    return node instanceof OpPlus
        || (node instanceof MethodReference call && call.getName().equals("concat"));
  }

  private static boolean isReceiverOf(String member, SpelNode parent, int child) {
    return parent instanceof CompoundExpression
        && child + 1 < parent.getChildCount()
        && parent.getChild(child + 1).toStringAST().equals(member);
  }

  /** How a value gets into the key's text. */
  private enum Use {
    /** As an operand of {@code +} or {@code concat}. */
    JOINED,

    /** By {@code toString()}. It may be null, as in {@code #id?.toString() ?: 'none'}. */
    PRINTED,

    /** By {@code #id.toString}, which calls the method unless the class has such a getter. */
    TO_STRING_PROPERTY,

    /** By {@code #id.hashCode}, likewise. */
    HASH_CODE_PROPERTY
  }

  /** Stands in the place of a node, and checks that node's value. */
  private static final class Guard extends SpelNodeImpl {
    private final SpelNodeImpl part;
    private final String source;
    private final KeyText key;
    private final Use use;

    Guard(SpelNodeImpl part, KeyText key, Use use) {
      super(part.getStartPosition(), part.getEndPosition(), part);
      this.part = part;
      this.source = part.toStringAST();
      this.key = key;
      this.use = use;
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
      TypedValue typed = part.getValueInternal(state);
      Object value = typed.getValue();
      if (use == Use.JOINED || (use == Use.PRINTED && value != null)) {
        key.checkPart(value, source);
      } else if (use == Use.TO_STRING_PROPERTY && value != null) {
        refuseUnlessGetter(value, "toString", UnstableText.flawIn(value, Flaws.CERTAIN));
      } else if (use == Use.HASH_CODE_PROPERTY && value != null) {
        refuseUnlessGetter(value, "hashCode", UnstableHash.flawIn(value));
      }
      return typed;
    }

    private void refuseUnlessGetter(Object value, String property, @Nullable Flaw flaw) {
      if (flaw != null
          && !TypeMembers.hasMethod(value.getClass(), "get" + StringUtils.capitalize(property))) {
        throw key.flawedPart(source, flaw);
      }
    }

    @Override
    public String toStringAST() {
      return source;
    }
  }
}
