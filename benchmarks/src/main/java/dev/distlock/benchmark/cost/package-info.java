/** What this library costs by itself: per call, per lock held, and at start-up. */
@NullMarked
package dev.distlock.benchmark.cost;

import org.jspecify.annotations.NullMarked;
