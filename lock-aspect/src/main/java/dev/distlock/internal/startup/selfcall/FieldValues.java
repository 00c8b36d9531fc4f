package dev.distlock.internal.startup.selfcall;

import static dev.distlock.internal.startup.selfcall.Value.Kind.BEAN;
import static dev.distlock.internal.startup.selfcall.Value.Kind.UNKNOWN;

import dev.distlock.internal.startup.selfcall.Member.Signature;
import dev.distlock.internal.startup.selfcall.Step.Call;
import dev.distlock.internal.startup.selfcall.Step.SetField;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.util.ReflectionUtils;

/** Works out what fields hold, since the bean can reach a call through a field. */
final class FieldValues {

  /** The names that the Java and Kotlin compilers give to the fields for captured variables. */
  private static final Pattern CAPTURED_VARIABLE = Pattern.compile("(val)?\\$.*");

  private final BeanCode code;

  FieldValues(BeanCode code) {
    this.code = code;
  }

  /** A field of the bean counts as the bean if it is only ever given {@code this}. */
  Map<Signature, Value> ofBean() {
    Map<Signature, Value> fields = new HashMap<>();
    for (Body body : code.methodsOfBean()) {
      for (Step step : body.steps()) {
        if (step.action() instanceof SetField store) {
          Member field = store.field();
          boolean isThis = step.operands().get(1).equals(Origin.THIS) && !mayBeInjected(field);
          fields.merge(
              field.signature(),
              isThis ? BEAN : UNKNOWN,
              (one, other) -> one.equals(other) ? one : UNKNOWN);
        }
      }
    }
    return fields;
  }

  /** Spring may put the proxy in an annotated field, whatever the constructor stored there. */
  private boolean mayBeInjected(Member member) {
    Field field = ReflectionUtils.findField(code.beanClass(), member.name());
    return field == null || field.getAnnotations().length > 0;
  }

  /**
   * Adds what a constructor, and those that it calls in turn, store in the object's fields. They
   * may be a library's: Kotlin's {@code this::method} keeps its receiver in a field of a
   * superclass.
   */
  Values afterConstructor(Member constructor, Values given) {
    Body body = code.resolve(constructor.className(), constructor.signature());
    if (body == null) {
      return given;
    }
    Values values = given;
    for (Step step : body.steps()) {
      Values passed = values.passedTo(step);
      if (step.action() instanceof SetField store) {
        Member field = store.field();
        values = values.withFields(Map.of(field.signature(), kept(field, passed.argument(1))));
      } else if (step.action() instanceof Call call && step.continuesConstruction()) {
        values = values.withFields(afterConstructor(call.method(), passed).fields());
      }
    }
    return values;
  }

  /** A parameter in an ordinary field may be replaced before it is used, and give another key. */
  private static Value kept(Member field, Value stored) {
    boolean mayChange =
        stored instanceof Value.Parameter && !CAPTURED_VARIABLE.matcher(field.name()).matches();
    return mayChange ? UNKNOWN : stored;
  }
}
