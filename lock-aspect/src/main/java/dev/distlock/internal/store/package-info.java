/** What the engine needs from the place where locks are kept, and an in-memory such place. */
@NullMarked
package dev.distlock.internal.store;

import org.jspecify.annotations.NullMarked;
