/** One locked call: its keys, re-entry, and what a loss does to it. */
@NullMarked
package dev.distlock.internal.call;

import org.jspecify.annotations.NullMarked;
