/** Starts and stops the engine, its store and its threads with the application. */
@NullMarked
package dev.distlock.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
