package dev.distlock.internal.declaration;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** Judges a return type. Optional libraries are known by name, so that none has to be present. */
public final class ReturnTypes {

  private static final String FLOW = "kotlinx.coroutines.flow.Flow";
  private static final String FLUX = "reactor.core.publisher.Flux";

  /** Types that stand for work still to be done, as do their subtypes. */
  private static final Pattern DEFERRED =
      Pattern.compile(
          """
          java\\.util\\.concurrent\\.(Future|CompletionStage|Callable|Flow\\$Publisher)
          | org\\.reactivestreams\\.Publisher
          | org\\.springframework\\.web\\..*\\.
              (DeferredResult|WebAsyncTask|ResponseBodyEmitter|StreamingResponseBody)
          | kotlinx\\.coroutines\\.(Job|flow\\.Flow|channels\\.ReceiveChannel)
          | io\\.reactivex\\..*(Single|Maybe|Completable|Observable)Source
          | rx\\.(Single|Completable|Observable)
          | io\\.smallrye\\.mutiny\\.Uni
          | (io\\.vertx\\.core|scala\\.concurrent)\\.Future
          """,
          Pattern.COMMENTS);

  /** Types that produce their elements only as they are read, as do their subtypes. */
  private static final Pattern LAZY =
      Pattern.compile(
          """
          java\\.util\\.(stream\\.BaseStream|Iterator|Spliterator|Enumeration)
          | java\\.(sql\\.ResultSet|nio\\.file\\.DirectoryStream)
          | kotlin\\.sequences\\.Sequence
          | org\\.(apache\\.ibatis\\.cursor\\.Cursor|hibernate\\.ScrollableResults|jooq\\.Cursor)
          """,
          Pattern.COMMENTS);

  private ReturnTypes() {}

  /**
   * Returns how the library can tell that the method's work has ended.
   *
   * @throws DeclarationMistake if it cannot
   */
  public static ResultKind kindOf(LockedMethod locked) {
    boolean suspends = KotlinDetector.isSuspendingFunction(locked.method());
    if (suspends || locked.method().getReturnType().getName().equals(FLOW)) {
      checkCoroutineLibraries();
    }
    ResolvableType declared = locked.returnType();
    Class<?> type = declared.toClass();
    ResultKind kind = suspends ? ResultKind.SUSPEND : kindOf(type, locked);
    List<Class<?>> parts = new ArrayList<>();
    addWithContents(declared, parts, new HashSet<>());
    if (parts.stream().anyMatch(part -> is(LAZY, part))) {
      throw new DeclarationMistake(
          "it returns " + declared + ", whose elements would be read after the lock is released",
          "Return a List or a Flux, or lock the method that reads the elements");
    }
    // The lock waits for the outermost future or publisher, and for none inside it.
    if (parts.stream().skip(kind.endsOnReturn() ? 0 : 1).noneMatch(part -> is(DEFERRED, part))) {
      return kind;
    }
    if (suspends) {
      throw new DeclarationMistake(
          "it suspends and then returns " + declared + ", whose work would outlast the lock",
          "Await the result in the function, or remove suspend and return flow { ... }");
    }
    throw new DeclarationMistake(
        "it returns " + declared + ", so the lock could not be held until the work ends",
        "Return one CompletableFuture, CompletionStage, Mono, Flux or Flow of finished values"
            + (type == Future.class ? ", or add @Async" : "")
            + ", or lock the method that does the work");
  }

  private static ResultKind kindOf(Class<?> type, LockedMethod locked) {
    return switch (type.getName()) {
      case "java.util.concurrent.CompletionStage", "java.util.concurrent.CompletableFuture" ->
          ResultKind.STAGE;
      case "java.util.concurrent.Future" ->
          isAsync(locked) ? ResultKind.ASYNC_FUTURE : ResultKind.VALUE;
      case "reactor.core.publisher.Mono" -> ResultKind.MONO;
      case FLUX, "org.reactivestreams.Publisher" ->
          ClassUtils.isPresent(FLUX, type.getClassLoader()) ? ResultKind.FLUX : ResultKind.VALUE;
      case FLOW -> ResultKind.FLOW;
      default -> ResultKind.VALUE;
    };
  }

  /** Adds the type, and then what it holds: array elements and type arguments, at every depth. */
  private static void addWithContents(
      ResolvableType type, List<Class<?>> parts, Set<List<?>> seen) {
    // Enum<E extends Enum<E>> would recurse for ever. A Class<Future> holds no future.
    if (type.resolve() != null
        && type.resolve() != Class.class
        && seen.add(List.of(type.getType(), type.toClass()))) {
      parts.add(type.toClass());
      Stream.concat(
              Stream.of(type.getGenerics()),
              Stream.of(type.getComponentType(), type.as(Iterable.class).getGeneric()))
          .forEach(inner -> addWithContents(inner, parts, seen));
    }
  }

  /**
   * Without these two libraries, Spring's proxy returns at the function's first suspension, or
   * fails.
   */
  private static void checkCoroutineLibraries() {
    if (!KotlinDetector.isKotlinReflectPresent()
        || !ClassUtils.isPresent(
            "kotlinx.coroutines.reactor.MonoKt", KotlinDetector.class.getClassLoader())) {
      throw new DeclarationMistake(
          "it runs in a coroutine, whose end Spring cannot see with the libraries present",
          "Add the dependencies kotlinx-coroutines-reactor and kotlin-reflect");
    }
  }

  private static boolean isAsync(LockedMethod locked) {
    return AnnotatedElementUtils.hasAnnotation(locked.method(), Async.class)
        || AnnotatedElementUtils.hasAnnotation(locked.targetClass(), Async.class);
  }

  private static boolean is(Pattern kind, @Nullable Class<?> type) {
    return type != null
        && (kind.matcher(type.getName()).matches()
            || is(kind, type.getSuperclass())
            || Arrays.stream(type.getInterfaces()).anyMatch(parent -> is(kind, parent)));
  }
}
