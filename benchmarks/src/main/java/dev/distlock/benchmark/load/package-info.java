/** The workloads, and what runs them inside a contestant's JVM. */
@NullMarked
package dev.distlock.benchmark.load;

import org.jspecify.annotations.NullMarked;
