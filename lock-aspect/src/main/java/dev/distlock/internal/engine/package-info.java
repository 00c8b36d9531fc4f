/** Queues callers per key and keeps their leases. Asynchronous; knows neither Spring nor Redis. */
@NullMarked
package dev.distlock.internal.engine;

import org.jspecify.annotations.NullMarked;
