/** Publishers and reactive transactions. The only package that needs Reactor to run. */
@NullMarked
package dev.distlock.internal.reactive;

import org.jspecify.annotations.NullMarked;
