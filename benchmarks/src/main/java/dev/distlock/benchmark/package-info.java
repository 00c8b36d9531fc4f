/** The command line of the benchmarks. */
@NullMarked
package dev.distlock.benchmark;

import org.jspecify.annotations.NullMarked;
