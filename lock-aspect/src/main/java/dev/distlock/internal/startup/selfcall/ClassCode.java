package dev.distlock.internal.startup.selfcall;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.aspectj.apache.bcel.classfile.ClassParser;
import org.aspectj.apache.bcel.classfile.JavaClass;
import org.aspectj.apache.bcel.classfile.Method;

/** One class file's supertypes and method bodies. */
record ClassCode(List<String> supertypes, List<Body> bodies) {

  private static final String COROUTINES = "kotlin.coroutines.jvm.internal.";

  static ClassCode read(InputStream file, String name) throws IOException {
    JavaClass type = new ClassParser(file, name).parse();
    List<String> supertypes = new ArrayList<>(List.of(type.getInterfaceNames()));
    supertypes.add(type.getSuperclassName());
    List<Body> bodies =
        Stream.of(type.getMethods())
            .filter(method -> method.getCode() != null && !onlyResumes(type, method))
            .map(method -> new Body(type, method, new MethodFlow(type, method.getCode()).steps()))
            .toList();
    return new ClassCode(supertypes, bodies);
  }

  /**
   * Returns whether Kotlin wrote the method only to enter a suspend function or lambda again. That
   * code is read once, from its start.
   */
  private static boolean onlyResumes(JavaClass type, Method method) {
    return switch (method.getName()) {
      case "invokeSuspend" -> type.getSuperclassName().equals(COROUTINES + "ContinuationImpl");
      case "create", "invoke" -> type.getSuperclassName().equals(COROUTINES + "SuspendLambda");
      default -> false;
    };
  }
}
