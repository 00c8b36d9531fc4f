package dev.distlock.internal.declaration;

import dev.distlock.LockBusyException;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Answers a call whose lock is busy with nothing.
 *
 * @param emptyResult what stands for nothing in the method's return type
 */
record Skip(@Nullable Object emptyResult) implements BusyAnswer {

  /** {@code attribute} is the one that asks for the skip, which a refusal names. */
  static Skip of(String attribute, LockedMethod locked, ResultKind kind) {
    Class<?> type = locked.returnType().toClass();
    if (kind == ResultKind.MONO) {
      return new Skip(Mono.empty());
    }
    if (kind == ResultKind.FLUX || kind == ResultKind.FLOW) {
      return new Skip(Flux.empty());
    }
    if (type == Optional.class) {
      return new Skip(Optional.empty());
    }
    if (ClassUtils.isVoidType(type) || (kind == ResultKind.SUSPEND && mayBeNull(locked, type))) {
      return new Skip(null);
    }
    String types =
        kind == ResultKind.SUSPEND ? "Unit or a nullable type" : "void, Optional, Mono or Flux";
    throw new DeclarationMistake(
        "%s has no %s to return".formatted(attribute, type.getSimpleName()),
        "Name a fallback method instead, or return " + types);
  }

  private static boolean mayBeNull(LockedMethod suspending, Class<?> type) {
    MethodParameter result = new MethodParameter(suspending.method(), -1);
    return type.getName().equals("kotlin.Unit") || result.isOptional();
  }

  @Override
  public @Nullable Object answer(
      Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy) {
    return emptyResult;
  }

  @Override
  public String outcome() {
    return "is skipped";
  }
}
