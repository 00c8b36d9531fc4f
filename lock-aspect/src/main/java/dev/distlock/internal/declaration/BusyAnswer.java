package dev.distlock.internal.declaration;

import dev.distlock.LockBusyException;
import dev.distlock.WhenBusy;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a call returns in place of a {@link LockBusyException}. */
interface BusyAnswer {

  @Nullable Object answer(
      Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy)
      throws Throwable;

  /** Returns the declared answer, or null if a busy lock is to be thrown. */
  static @Nullable BusyAnswer of(LockedMethod locked, ResultKind kind) {
    boolean hasFallback = !locked.annotation().fallback().isBlank();
    if (locked.annotation().whenBusy() != WhenBusy.SKIP
        && (hasFallback || !locked.annotation().oncePerPeriod())) {
      return hasFallback ? Fallback.of(locked) : null;
    }
    if (hasFallback) {
      throw new DeclarationMistake(
          "it has both whenBusy = SKIP and a fallback", "Remove one of them");
    }
    Object nothing = nothing(locked, kind);
    return (target, proxy, args, busy) -> nothing;
  }

  private static @Nullable Object nothing(LockedMethod locked, ResultKind kind) {
    Class<?> type = locked.returnType().toClass();
    if (kind == ResultKind.MONO) {
      return Mono.empty();
    }
    if (kind == ResultKind.FLUX || kind == ResultKind.FLOW) {
      return Flux.empty();
    }
    if (type == Optional.class) {
      return Optional.empty();
    }
    if (ClassUtils.isVoidType(type) || (kind == ResultKind.SUSPEND && mayBeNull(locked, type))) {
      return null;
    }
    String attribute = locked.annotation().oncePerPeriod() ? "oncePerPeriod" : "whenBusy = SKIP";
    throw new DeclarationMistake(
        "%s has no %s to return".formatted(attribute, type.getSimpleName()),
        "Name a fallback method instead, or return "
            + (kind == ResultKind.SUSPEND
                ? "Unit or a nullable type"
                : "void, Optional, Mono or Flux"));
  }

  private static boolean mayBeNull(LockedMethod suspending, Class<?> type) {
    return type.getName().equals("kotlin.Unit")
        || new MethodParameter(suspending.method(), -1).isOptional();
  }
}
