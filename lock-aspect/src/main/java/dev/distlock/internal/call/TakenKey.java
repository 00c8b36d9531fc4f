package dev.distlock.internal.call;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A key that a call has taken, and not merely re-entered.
 *
 * @param key the first, if the call has taken several
 * @param method names the taker in messages
 * @param invocation null for a handle
 * @param freed completes, on any thread, when none of those keys is in use any more
 */
public record TakenKey(
    String key, String method, @Nullable Invocation invocation, CompletableFuture<?> freed) {}
