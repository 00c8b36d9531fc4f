/** Gives the contestants their turns against the same Redis, and reports the figures. */
@NullMarked
package dev.distlock.benchmark.race;

import org.jspecify.annotations.NullMarked;
