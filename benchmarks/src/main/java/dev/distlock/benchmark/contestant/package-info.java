/** Each lock library, set up and called as its own documentation suggests. */
@NullMarked
package dev.distlock.benchmark.contestant;

import org.jspecify.annotations.NullMarked;
