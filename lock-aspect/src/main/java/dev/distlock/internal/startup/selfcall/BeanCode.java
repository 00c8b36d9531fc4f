package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.startup.selfcall.ClassCode.Body;
import dev.distlock.internal.startup.selfcall.MethodFlow.Step;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/** The bytecode of a bean's class, of its supertypes, and of the classes nested in those. */
public final class BeanCode {

  final String beanClass;

  private final Class<?> type;
  private final Map<String, ClassCode> classes = new HashMap<>();

  public BeanCode(Class<?> type) {
    this.type = type;
    this.beanClass = Type.getInternalName(type);
    // A class that was generated at run time has no file to name its interfaces.
    Stream.of(type.getInterfaces())
        .map(Type::getInternalName)
        .forEach(read(beanClass).supertypes::add);
  }

  /** Returns whether the method is one that Kotlin's {@code @JvmOverloads} wrote. */
  public boolean isKotlinOverload(Method method) {
    Body body = resolve(beanClass, signature(method));
    return body != null && body.onlyFillsInDefaults();
  }

  static String signature(Method method) {
    return method.getName() + Type.getMethodDescriptor(method);
  }

  /** Returns whether the class shares its top-level class with the bean's or with a supertype. */
  boolean includes(String className) {
    return lineage(beanClass).stream()
        .anyMatch(own -> topLevel(own.name).equals(topLevel(className)));
  }

  /** Returns the fields that are only ever given {@code this}, and that nothing injects. */
  Set<String> fieldsHoldingThis() {
    Map<String, Boolean> onlyThis = new HashMap<>();
    for (Body body : methods(beanClass)) {
      for (Step step : body.flow().steps) {
        if (step.opcode() == Opcodes.PUTFIELD) {
          Field field = ReflectionUtils.findField(type, step.member().split(":", 2)[0]);
          boolean plain = field != null && field.getAnnotations().length == 0;
          onlyThis.merge(
              step.member(),
              plain && step.operands().get(1).equals(MethodFlow.THIS),
              Boolean::logicalAnd);
        }
      }
    }
    onlyThis.values().removeIf(Boolean.FALSE::equals);
    return onlyThis.keySet();
  }

  /** Returns the class's constructors and instance methods, less those that are overridden. */
  List<Body> methods(String className) {
    return lineage(className).stream()
        .flatMap(code -> code.bodies.values().stream())
        .filter(body -> !body.is(Opcodes.ACC_STATIC))
        .filter(
            body ->
                body.is(Opcodes.ACC_PRIVATE)
                    || body.name().equals("<init>")
                    || body.equals(resolve(className, body.signature())))
        .toList();
  }

  /** Returns the body that the step names, if it is part of this code. */
  @Nullable Body resolve(Step call) {
    return includes(call.owner()) ? resolve(call.owner(), call.member()) : null;
  }

  /** Returns the body that runs when the method is called on exactly that class, or null. */
  @Nullable Body resolve(String className, String signature) {
    return lineage(className).stream()
        .map(code -> code.bodies.get(signature))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** Returns the class and its supertypes outside the JDK, in the order the JVM searches them. */
  private List<ClassCode> lineage(String className) {
    List<ClassCode> lineage = new ArrayList<>();
    addBeforeItsSupertypes(className, lineage);
    lineage.sort(Comparator.comparing(code -> code.isInterface));
    return lineage;
  }

  private void addBeforeItsSupertypes(String className, List<ClassCode> lineage) {
    if (!className.startsWith("java/") && !lineage.contains(read(className))) {
      read(className).supertypes.forEach(supertype -> addBeforeItsSupertypes(supertype, lineage));
      lineage.add(0, read(className));
    }
  }

  private ClassCode read(String className) {
    return classes.computeIfAbsent(className, this::open);
  }

  /** A file that is encrypted, or newer than Spring's ASM, is no fault in the application. */
  private ClassCode open(String className) {
    ClassCode code = new ClassCode(className);
    try (InputStream file = type.getResourceAsStream("/" + className + ".class")) {
      if (file != null) {
        code.read(new ClassReader(file));
      }
    } catch (IOException | RuntimeException unreadable) {
      LogFactory.getLog(BeanCode.class)
          .warn(
              "Cannot read the class file of %s (%s). Make sure that it calls no locked method through this"
                  .formatted(className.replace('/', '.'), unreadable));
    }
    return code;
  }

  private static String topLevel(String className) {
    return className.split("\\$", 2)[0];
  }
}
