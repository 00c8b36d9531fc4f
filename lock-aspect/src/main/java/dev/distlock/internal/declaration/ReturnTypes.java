package dev.distlock.internal.declaration;

import dev.distlock.internal.expression.DeclarationMistake;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** Judges a return type. Optional libraries are known by name, so that none has to be present. */
final class ReturnTypes {

  private static final String FLOW = "kotlinx.coroutines.flow.Flow";

  private static final Map<String, ResultKind> OBSERVABLE =
      Map.of(
          "java.util.concurrent.CompletionStage",
          ResultKind.STAGE,
          "java.util.concurrent.CompletableFuture",
          ResultKind.STAGE,
          "reactor.core.publisher.Mono",
          ResultKind.MONO,
          "reactor.core.publisher.Flux",
          ResultKind.FLUX,
          "org.reactivestreams.Publisher",
          ResultKind.FLUX,
          FLOW,
          ResultKind.FLOW);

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

  private static final String RESPONSE_ENTITY = "org.springframework.http.ResponseEntity";

  private ReturnTypes() {}

  static ResultKind kindOf(LockedMethod locked) {
    boolean suspends = KotlinDetector.isSuspendingFunction(locked.method());
    if (suspends || locked.method().getReturnType().getName().equals(FLOW)) {
      checkCoroutineLibraries();
    }
    ResolvableType declared = locked.returnType();
    Class<?> type = declared.toClass();
    if (isLazy(declared)) {
      throw new DeclarationMistake(
          "it returns " + declared + ", whose elements would be read after the lock is released",
          "Return a List or a Flux, or lock the method that reads the elements");
    }
    if (suspends) {
      if (is(DEFERRED, type) || isEntityWithDeferredBody(declared)) {
        throw new DeclarationMistake(
            "it suspends and then returns " + declared + ", whose work would outlast the lock",
            "Await the result in the function, or remove suspend and return flow { ... }");
      }
      return ResultKind.SUSPEND;
    }
    ResultKind kind = OBSERVABLE.get(type.getName());
    if (kind != null && isUsable(kind, type)) {
      return kind;
    }
    if (type == Future.class && isAsync(locked)) {
      return ResultKind.ASYNC_FUTURE;
    }
    if (is(DEFERRED, type) || isEntityWithDeferredBody(declared)) {
      throw new DeclarationMistake(
          "it returns " + declared + ", so the lock could not be held until the work ends",
          "Declare the return type as CompletableFuture, CompletionStage, Mono, Flux or Flow"
              + (type == Future.class ? ", or add @Async" : "")
              + ", or lock the method that does the work");
    }
    return ResultKind.VALUE;
  }

  /** Without these, Spring's proxy returns at the function's first suspension, or fails. */
  private static void checkCoroutineLibraries() {
    if (!KotlinDetector.isKotlinReflectPresent()
        || !ClassUtils.isPresent(
            "kotlinx.coroutines.reactor.MonoKt", KotlinDetector.class.getClassLoader())) {
      throw new DeclarationMistake(
          "it runs in a coroutine, whose end Spring cannot see with the libraries present",
          "Add the dependencies kotlinx-coroutines-reactor and kotlin-reflect");
    }
  }

  private static boolean isUsable(ResultKind kind, Class<?> type) {
    return kind != ResultKind.FLUX
        || ClassUtils.isPresent("reactor.core.publisher.Flux", type.getClassLoader());
  }

  private static boolean isAsync(LockedMethod locked) {
    return AnnotatedElementUtils.hasAnnotation(locked.method(), Async.class)
        || AnnotatedElementUtils.hasAnnotation(locked.targetClass(), Async.class);
  }

  private static boolean isEntityWithDeferredBody(ResolvableType type) {
    return type.toClass().getName().equals(RESPONSE_ENTITY)
        && is(DEFERRED, type.getGeneric().toClass());
  }

  private static boolean isLazy(ResolvableType declared) {
    Class<?> type = declared.toClass();
    boolean wrapper =
        type == Optional.class
            || type == Future.class
            || type.getName().equals(RESPONSE_ENTITY)
            || OBSERVABLE.containsKey(type.getName());
    return wrapper ? isLazy(declared.getGeneric()) : is(LAZY, type);
  }

  private static boolean is(Pattern kind, @Nullable Class<?> type) {
    return type != null
        && (kind.matcher(type.getName()).matches()
            || is(kind, type.getSuperclass())
            || Arrays.stream(type.getInterfaces()).anyMatch(parent -> is(kind, parent)));
  }
}
