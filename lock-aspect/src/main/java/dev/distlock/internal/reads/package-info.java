/** Fresh reads: work under a newly taken key sees what the previous holder wrote. */
@NullMarked
package dev.distlock.internal.reads;

import org.jspecify.annotations.NullMarked;
