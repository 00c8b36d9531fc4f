package dev.distlock.internal.startup.selfcall;

import static org.springframework.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ConstantDynamic;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * Finds the calls that one method makes, and where their arguments come from. Spring's copy of ASM
 * reads the instructions but has no analyzer, so each becomes a step here, and the steps are
 * replayed until what is known at every jump target stops changing.
 */
final class MethodFlow extends MethodVisitor {

  /**
   * A call, or the call that a lambda or method reference will make.
   *
   * @param exact whether the receiver's class has no say in which method runs
   * @param arguments the receiver first; of a lambda, only those that it captures
   * @param created the lambda, or the receiver of a constructor
   */
  record Call(
      String owner,
      String signature,
      boolean exact,
      List<Origin> arguments,
      Origin created,
      int line) {}

  /**
   * What the method does.
   *
   * @param fields what it stores in the fields of its receiver
   * @param escaping the values that it stores, returns or hands over to be run later
   */
  record Summary(List<Call> calls, Map<String, Origin> fields, Set<Origin> escaping) {}

  /** Methods that keep a callback, or run it on another thread. */
  private static final Pattern RUNS_LATER =
      Pattern.compile(
          """
          java/(lang/Thread|util/Timer|util/concurrent/(?!Concurrent|atomic)).*
          | kotlin/concurrent/.*
          | .*(Executor|Scheduler)\\w*\\..*
          | .*\\.((add|put|offer|register|schedule|start|submit|subscribe).*|.*Async)
          """,
          Pattern.COMMENTS);

  /** Conversions that leave a number's text as it is. */
  private static final Map<String, Set<String>> BOXING =
      Map.of(
          "java/lang/Long", Set.of("valueOf(J)Ljava/lang/Long;", "longValue()J"),
          "java/lang/Integer",
              Set.of("valueOf(I)Ljava/lang/Integer;", "intValue()I", "longValue()J"),
          "kotlin/coroutines/jvm/internal/Boxing",
              Set.of("boxLong(J)Ljava/lang/Long;", "boxInt(I)Ljava/lang/Integer;"));

  /** Starts a coroutine. That ends with its caller only if it is given the caller's own scope. */
  private static final Pattern LAUNCHES =
      Pattern.compile("kotlinx/coroutines/BuildersKt\\.(launch|async).*");

  /** The constructors that give Kotlin's {@code this::method} its receiver, after an arity. */
  private static final Pattern BINDS_RECEIVER =
      Pattern.compile(
          "kotlin/jvm/internal/\\w*FunctionReference\\w*\\.<init>\\(ILjava/lang/Object;.*");

  /** The fields in which a coroutine keeps its scope, and its variables while it is suspended. */
  private static final Pattern COROUTINE_VARIABLE = Pattern.compile("L\\$\\d+");

  private record Frame(Map<Integer, Origin> locals, List<Origin> stack) {}

  private record TryBlock(Label start, Label end, Label handler) {}

  private final Map<Integer, Origin> parameters = new HashMap<>();
  private final List<Runnable> steps = new ArrayList<>();
  private final List<TryBlock> tryBlocks = new ArrayList<>();
  private final Set<Label> landmarks = new HashSet<>();
  private @Nullable Summary summary;

  /** Whether this is a coroutine, which switches on a label to find where it was suspended. */
  private boolean resumable;

  // The state of a replay. A local that is absent is unknown.
  private final Map<Label, Frame> targets = new HashMap<>();
  private final Set<Label> passed = new HashSet<>();
  private final Map<Integer, Origin> locals = new HashMap<>();
  private final OperandStack stack = new OperandStack();
  private final List<Call> calls = new ArrayList<>();
  private final Map<String, Origin> fields = new HashMap<>();
  private final Set<Origin> escaping = new HashSet<>();
  private boolean reachable;
  private boolean settled;
  private int line;

  MethodFlow(String descriptor, boolean hasReceiver) {
    super(SpringAsmInfo.ASM_VERSION);
    int slot = 0;
    if (hasReceiver) {
      parameters.put(slot++, new Origin.Argument(0));
    }
    for (Type type : Type.getArgumentTypes(descriptor)) {
      parameters.put(slot, new Origin.Argument(parameters.size()));
      slot += type.getSize();
    }
  }

  Summary summary() {
    while (summary == null) {
      List.of(passed, stack.slots, calls, escaping).forEach(each -> each.clear());
      fields.clear();
      locals.clear();
      locals.putAll(parameters);
      reachable = true;
      settled = true;
      steps.forEach(Runnable::run);
      summary = settled ? new Summary(calls, fields, escaping) : null;
    }
    return summary;
  }

  @Override
  public void visitLineNumber(int number, Label start) {
    steps.add(() -> line = number);
  }

  @Override
  public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
    tryBlocks.add(new TryBlock(start, end, handler));
    Collections.addAll(landmarks, start, end, handler);
  }

  @Override
  public void visitLabel(Label label) {
    steps.add(() -> arriveAt(label));
  }

  @Override
  public void visitJumpInsn(int opcode, Label target) {
    landmarks.add(target);
    step(
        () -> {
          if (opcode == JSR) {
            stack.compute(0, 1);
            flowTo(target, stack.slots);
            stack.pop(1);
          } else {
            stack.apply(opcode);
            flowTo(target, stack.slots);
          }
          reachable = opcode != GOTO;
        });
  }

  @Override
  public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
    visitLookupSwitchInsn(otherwise, new int[0], cases);
  }

  @Override
  public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
    landmarks.add(otherwise);
    Collections.addAll(landmarks, cases);
    step(
        () -> {
          Origin value = stack.pop(1);
          boolean resumes =
              resumable && value instanceof Origin.Property field && field.name().equals("label");
          flowTo(otherwise, stack.slots);
          // A coroutine's later cases only restore its variables, and join the path of the first.
          for (int i = 0; i < (resumes ? 1 : cases.length); i++) {
            flowTo(cases[i], stack.slots);
          }
          reachable = false;
        });
  }

  @Override
  public void visitInsn(int opcode) {
    step(
        () -> {
          if (opcode == ARETURN) {
            escape(stack.pop(1));
          } else {
            stack.apply(opcode);
          }
          reachable = opcode != ATHROW && (opcode < IRETURN || opcode > RETURN);
        });
  }

  @Override
  public void visitIntInsn(int opcode, int operand) {
    visitInsn(opcode);
  }

  @Override
  public void visitTypeInsn(int opcode, String type) {
    if (opcode == NEW) {
      Origin object = new Origin.Created(steps.size());
      step(() -> stack.push(object, 1));
    } else {
      visitInsn(opcode);
    }
  }

  @Override
  public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
    step(() -> stack.compute(dimensions, 1));
  }

  @Override
  public void visitLdcInsn(Object value) {
    boolean wide =
        value instanceof Long
            || value instanceof Double
            || (value instanceof ConstantDynamic constant && constant.getSize() == 2);
    visitInsn(wide ? LCONST_0 : ICONST_0);
  }

  @Override
  public void visitVarInsn(int opcode, int slot) {
    int size = opcode == LLOAD || opcode == DLOAD || opcode == LSTORE || opcode == DSTORE ? 2 : 1;
    step(
        () -> {
          if (opcode == RET) {
            reachable = false;
          } else if (opcode < ISTORE) {
            stack.push(locals.getOrDefault(slot, Origin.UNKNOWN), size);
          } else {
            store(slot, stack.pop(size));
          }
        });
  }

  @Override
  public void visitIincInsn(int slot, int increment) {
    step(() -> store(slot, Origin.UNKNOWN));
  }

  @Override
  public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
    int size = Type.getType(descriptor).getSize();
    step(
        () -> {
          switch (opcode) {
            case GETSTATIC -> stack.compute(0, size);
            case GETFIELD -> stack.push(new Origin.Property(stack.pop(1), name), size);
            default -> {
              Origin value = stack.pop(size);
              if (!COROUTINE_VARIABLE.matcher(name).matches()) {
                escape(value);
              }
              if (opcode == PUTFIELD
                  && stack.pop(1) instanceof Origin.Argument object
                  && object.index() == 0) {
                fields.merge(name, value, Origin::either);
              }
            }
          }
        });
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean onInterface) {
    String signature = name + descriptor;
    resumable |= owner.equals("kotlin/coroutines/intrinsics/IntrinsicsKt");
    step(
        () -> {
          List<Origin> arguments = stack.popArguments(descriptor, opcode != INVOKESTATIC);
          boolean exact = opcode == INVOKESTATIC || opcode == INVOKESPECIAL;
          Origin created = name.equals("<init>") ? arguments.get(0) : Origin.UNKNOWN;
          calls.add(new Call(owner, signature, exact, arguments, created, line));
          for (Origin argument : arguments) {
            if (argument instanceof Origin.Created && runsLater(owner + "." + name, arguments)) {
              escape(argument);
            }
          }
          if (name.equals("<init>") && BINDS_RECEIVER.matcher(owner + "." + signature).matches()) {
            fields.put("receiver", arguments.get(2));
          }
          Origin result = Origin.UNKNOWN;
          if (BOXING.getOrDefault(owner, Set.of()).contains(signature)) {
            result = arguments.get(0);
          } else if (arguments.size() == 1 && !exact) {
            result = new Origin.Property(arguments.get(0), propertyName(name));
          }
          stack.push(result, Type.getReturnType(descriptor).getSize());
        });
  }

  @Override
  public void visitInvokeDynamicInsn(
      String name, String descriptor, Handle bootstrap, Object... constants) {
    Origin created = new Origin.Created(steps.size());
    step(
        () -> {
          List<Origin> captured = stack.popArguments(descriptor, false);
          if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")
              && constants[1] instanceof Handle body) {
            if (body.getTag() == H_NEWINVOKESPECIAL) {
              captured.add(0, created);
            }
            boolean exact = body.getTag() != H_INVOKEVIRTUAL && body.getTag() != H_INVOKEINTERFACE;
            String signature = body.getName() + body.getDesc();
            calls.add(new Call(body.getOwner(), signature, exact, captured, created, line));
          }
          stack.push(created, Type.getReturnType(descriptor).getSize());
        });
  }

  private static boolean runsLater(String method, List<Origin> arguments) {
    if (LAUNCHES.matcher(method).matches()) {
      return !(arguments.get(0) instanceof Origin.Property scope
          && COROUTINE_VARIABLE.matcher(scope.name()).matches());
    }
    return RUNS_LATER.matcher(method).matches();
  }

  private void step(Runnable instruction) {
    steps.add(
        () -> {
          if (reachable) {
            instruction.run();
          }
        });
  }

  private void escape(Origin value) {
    if (value instanceof Origin.Created) {
      escaping.add(value);
    }
  }

  private void store(int slot, Origin value) {
    locals.put(slot, value);
    flowToHandlers();
  }

  private void arriveAt(Label label) {
    if (!landmarks.contains(label)) {
      return; // It only marks a line or a variable's scope.
    }
    if (reachable) {
      flowTo(label, stack.slots);
    }
    passed.add(label);
    Frame frame = targets.get(label);
    reachable = frame != null;
    if (frame != null) {
      locals.clear();
      locals.putAll(frame.locals());
      stack.slots.clear();
      stack.slots.addAll(frame.stack());
      flowToHandlers();
    }
  }

  private void flowToHandlers() {
    for (TryBlock block : tryBlocks) {
      if (passed.contains(block.start()) && !passed.contains(block.end())) {
        flowTo(block.handler(), List.of(Origin.UNKNOWN));
      }
    }
  }

  /** Keeps at the target only what holds on every path to it. */
  private void flowTo(Label target, List<Origin> operands) {
    Frame frame = targets.get(target);
    boolean changed = true;
    if (frame == null) {
      targets.put(target, new Frame(new HashMap<>(locals), new ArrayList<>(operands)));
    } else {
      Assert.state(operands.size() == frame.stack().size(), "Two paths disagree on the stack");
      changed = frame.locals().entrySet().retainAll(locals.entrySet());
      for (int i = 0; i < operands.size(); i++) {
        Origin merged = Origin.either(frame.stack().get(i), operands.get(i));
        changed |= !merged.equals(frame.stack().set(i, merged));
      }
    }
    settled &= !(changed && passed.contains(target));
  }

  private static String propertyName(String getter) {
    return getter.startsWith("get")
        ? StringUtils.uncapitalizeAsProperty(getter.substring("get".length()))
        : getter;
  }
}
