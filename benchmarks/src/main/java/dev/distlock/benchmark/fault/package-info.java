/** Puts every contestant through the same faults, and counts what goes wrong. */
@NullMarked
package dev.distlock.benchmark.fault;

import org.jspecify.annotations.NullMarked;
