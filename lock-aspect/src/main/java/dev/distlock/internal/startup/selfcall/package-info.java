/** Reads a bean's bytecode for calls to its own locked methods, which miss the proxy. */
@NullMarked
package dev.distlock.internal.startup.selfcall;

import org.jspecify.annotations.NullMarked;
