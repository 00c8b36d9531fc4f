package dev.distlock.internal.startup.selfcall;

import static dev.distlock.internal.startup.selfcall.Values.BEAN;
import static dev.distlock.internal.startup.selfcall.Values.NESTED_OBJECT;
import static dev.distlock.internal.startup.selfcall.Values.UNKNOWN;
import static org.aspectj.apache.bcel.Constants.ACC_FINAL;
import static org.aspectj.apache.bcel.Constants.ACC_PRIVATE;
import static org.aspectj.apache.bcel.Constants.ACC_PROTECTED;
import static org.aspectj.apache.bcel.Constants.ACC_STATIC;
import static org.aspectj.apache.bcel.Constants.ACC_SYNTHETIC;
import static org.aspectj.apache.bcel.Constants.INVOKEDYNAMIC;
import static org.aspectj.apache.bcel.Constants.INVOKESPECIAL;
import static org.aspectj.apache.bcel.Constants.PUTFIELD;

import dev.distlock.internal.declaration.LockScan;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.declaration.ReturnTypes;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.aspectj.apache.bcel.generic.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the calls that a bean makes to its own locked methods without holding their keys.
 *
 * <p>The search starts at each <em>entry</em>: a method that can be called from outside. It follows
 * the bean and the entry's parameters through helpers, lambdas and nested classes. A value that is
 * only sometimes the bean, as in {@code self != null ? self : this}, is not followed.
 */
public final class SelfCallSearch {

  /**
   * What is known on the way into a method.
   *
   * @param held the entry, while its lock is sure to be held
   * @param awaited whether that lock lasts until the future or publisher that the method returns
   *     ends
   */
  private record Known(Values values, @Nullable LockedMethod held, boolean awaited) {}

  /** Generated code is reported under its caller's name, so each caller visits a body anew. */
  private record Visit(Body body, Known known, @Nullable StackTraceElement from) {}

  private final BeanCode code;
  private final SameLock sameLock;
  private final Map<String, LockedMethod> locks = new HashMap<>();
  private final Set<Visit> visits = new HashSet<>();
  private final List<SelfCall> found = new ArrayList<>();

  public SelfCallSearch(List<LockedMethod> locked, SameLock sameLock) {
    this.code = new BeanCode(locked.get(0).targetClass());
    this.sameLock = sameLock;
    locked.forEach(
        each -> locks.put(each.method().getName() + Type.getSignature(each.method()), each));
  }

  /**
   * Searches the bean's class.
   *
   * @param calledDirectly the names of the methods that are called on the bean and not its proxy
   */
  public List<SelfCall> run(Set<String> calledDirectly, boolean subclassProxy) {
    List<Body> methods = new ArrayList<>(code.methods(code.type.getName()));
    Map<String, Integer> fields = new HashMap<>();
    methods.forEach(body -> noteFieldsHoldingThis(body, fields));
    // A protected method that the bean calls is a step of its callers, which may hold the key.
    methods.sort(Comparator.comparing(body -> body.is(ACC_PROTECTED)));
    for (Body body : methods) {
      LockedMethod lock = body.is(ACC_PRIVATE) ? null : locks.get(body.signature());
      if (lock != null
          || calledDirectly.contains(LockScan.sourceName(body.method().getName()))
          || isEntry(body, subclassProxy)) {
        int slots = lock == null ? 0 : Type.getArgumentSizes(body.method().getSignature());
        Values values = new Values(IntStream.rangeClosed(BEAN, slots).boxed().toList(), fields);
        boolean awaited = lock != null && !ReturnTypes.kindOf(lock).endsOnReturn();
        follow(body, new Known(values, lock, awaited), null);
      }
    }
    return found;
  }

  /** A field counts as the bean if it is only ever given {@code this}, and nothing injects it. */
  private void noteFieldsHoldingThis(Body body, Map<String, Integer> fields) {
    for (Step step : body.steps()) {
      if (step.opcode() == PUTFIELD) {
        Field field = ReflectionUtils.findField(code.type, step.member().split(":", 2)[0]);
        boolean plain = field != null && field.getAnnotations().length == 0;
        int value = plain && step.operands().get(1).equals(MethodFlow.THIS) ? BEAN : UNKNOWN;
        fields.merge(MethodFlow.FIELD + step.member(), value, Math::min);
      }
    }
  }

  private boolean isEntry(Body body, boolean subclassProxy) {
    String owner = body.owner().getClassName();
    if (body.isConstructor()) {
      return owner.equals(code.type.getName());
    }
    // A method such as Converter.andThen calls this.convert, but the application did not write it
    // and seldom uses it. Counting it would refuse every locked Converter.
    boolean combinator =
        body.owner().isInterface() && body.method().getReturnType().toString().equals(owner);
    // A subclass cannot forward a final method, so there "this" is the proxy.
    boolean runsOnProxy = subclassProxy && body.is(ACC_FINAL);
    boolean reached =
        body.is(ACC_PROTECTED) && visits.stream().anyMatch(visit -> visit.body().equals(body));
    return !(body.is(ACC_PRIVATE) || reached || combinator || runsOnProxy);
  }

  /** Follows a method's calls. {@code from} is the call that led here, or null for an entry. */
  private void follow(@Nullable Body body, Known known, @Nullable StackTraceElement from) {
    if (body == null || !visits.add(new Visit(body, known, from))) {
      return;
    }
    Callbacks callbacks = new Callbacks(body.steps(), known.awaited());
    for (Step step : body.steps()) {
      Values passed = known.values().passedTo(step);
      List<Integer> arguments = passed.arguments();
      if (step.isCall() && (arguments.contains(BEAN) || arguments.contains(NESTED_OBJECT))) {
        boolean isCallback = step.creates() || step.opcode() == INVOKEDYNAMIC;
        LockedMethod held = !isCallback || callbacks.runsInTime(step) ? known.held() : null;
        StackTraceElement place = body.place(step, from);
        if (!step.creates()) {
          call(step, new Known(passed, held, callbacks.awaitsResultOf(step)), place);
        } else if (code.includes(step.owner())) {
          create(step, passed, held, place);
        }
      }
    }
  }

  private void call(Step step, Known known, @Nullable StackTraceElement place) {
    Body named = code.includes(step.owner()) ? code.resolve(step.owner(), step.member()) : null;
    LockedMethod needed = locks.get(step.member());
    LockedMethod held = known.held();
    boolean onBean =
        known.values().argument(0) == BEAN
            && (named == null || !named.is(ACC_PRIVATE | ACC_STATIC));
    boolean toSuper = step.opcode() == INVOKESPECIAL;
    // An override that calls super is still the one locked call.
    if (!onBean || needed == null || (toSuper && needed.equals(held))) {
      Body target = onBean && !toSuper ? code.resolve(code.type.getName(), step.member()) : named;
      follow(target, known, place);
    } else if (place != null && (held == null || !sameLock.isHeld(held, needed, known.values()))) {
      found.add(new SelfCall(needed, place));
    }
  }

  /** Assumes that every method of a nested class is called, once it has been given the bean. */
  private void create(
      Step step, Values passed, @Nullable LockedMethod held, @Nullable StackTraceElement place) {
    Values given = new Values(new ArrayList<>(passed.arguments()), new HashMap<>(passed.fields()));
    given.arguments().set(0, NESTED_OBJECT);
    capture(step, given);
    call(step, new Known(given, held, false), place);
    Known inside = new Known(new Values(List.of(NESTED_OBJECT), given.fields()), held, false);
    code.methods(step.owner()).stream()
        .filter(method -> !method.is(ACC_PRIVATE | ACC_SYNTHETIC) && !method.isConstructor())
        .forEach(method -> follow(method, inside, place));
  }

  /**
   * Notes what a constructor, and those that it calls in turn, store in the object's fields. Those
   * may be a library's: Kotlin's {@code this::method} keeps its receiver so.
   */
  private void capture(Step constructor, Values given) {
    Body body = code.resolve(constructor.owner(), constructor.member());
    for (Step step : body == null ? List.<Step>of() : body.steps()) {
      Values passed = given.passedTo(step);
      if (step.opcode() == PUTFIELD) {
        // Only the fields that a compiler adds for captured variables are sure not to change.
        boolean mayChange = passed.argument(1) > BEAN && !step.member().matches("(val)?\\$.*");
        int value = mayChange ? UNKNOWN : passed.argument(1);
        given.fields().put(MethodFlow.FIELD + step.member(), value);
      } else if (step.member().startsWith("<init>") && !step.creates()) {
        capture(step, passed);
      }
    }
  }
}
