package dev.distlock.internal.declaration;

import dev.distlock.internal.declaration.ClassCode.Body;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Type;

/** The bytecode of a bean's class, of its supertypes, and of the classes nested in those. */
final class BeanCode {

  final String beanClass;

  private final Class<?> type;
  private final Map<String, ClassCode> classes = new HashMap<>();
  private final Map<String, List<ClassCode>> lineages = new HashMap<>();

  BeanCode(Class<?> type) {
    this.type = type;
    this.beanClass = Type.getInternalName(type);
    if (Proxy.isProxyClass(type)) {
      ClassCode proxy = new ClassCode(beanClass);
      for (Class<?> implemented : type.getInterfaces()) {
        proxy.supertypes.add(Type.getInternalName(implemented));
      }
      classes.put(beanClass, proxy);
    }
  }

  /** Returns whether the class shares its top-level class with the bean's or with a supertype. */
  boolean includes(String className) {
    String topLevel = topLevel(className);
    for (ClassCode own : lineage(beanClass)) {
      if (topLevel(own.name).equals(topLevel)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the body that runs when the method is called on exactly that class, or null. */
  @Nullable Body resolve(String className, String signature) {
    for (ClassCode candidate : lineage(className)) {
      Body body = candidate.bodies.get(signature);
      if (body != null) {
        return body;
      }
    }
    return null;
  }

  /** Returns the class and its supertypes outside the JDK, in the order the JVM searches them. */
  List<ClassCode> lineage(String className) {
    List<ClassCode> lineage = lineages.get(className);
    if (lineage == null) {
      lineage = new ArrayList<>();
      addBeforeItsSupertypes(className, lineage);
      lineage.sort(Comparator.comparing(code -> code.isInterface));
      lineages.put(className, lineage);
    }
    return lineage;
  }

  private void addBeforeItsSupertypes(String className, List<ClassCode> lineage) {
    if (className.startsWith("java/")) {
      return;
    }
    ClassCode code = classes.computeIfAbsent(className, this::read);
    if (!lineage.contains(code)) {
      code.supertypes.forEach(supertype -> addBeforeItsSupertypes(supertype, lineage));
      lineage.add(0, code);
    }
  }

  /** A class that was generated at run time has no file, and so no bodies here. */
  private ClassCode read(String className) {
    ClassCode code = new ClassCode(className);
    try (InputStream file = type.getResourceAsStream("/" + className + ".class")) {
      if (file != null) {
        new ClassReader(file).accept(code, ClassReader.SKIP_FRAMES);
      }
      return code;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the class file of " + className, e);
    }
  }

  private static String topLevel(String className) {
    int nesting = className.indexOf('$');
    return nesting < 0 ? className : className.substring(0, nesting);
  }
}
