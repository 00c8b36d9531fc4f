/** Stops start-up at a lock that would not work. */
@NullMarked
package dev.distlock.internal.startup;

import org.jspecify.annotations.NullMarked;
