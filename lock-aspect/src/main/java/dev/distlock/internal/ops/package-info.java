/** What operators see: gauges, the Actuator endpoint and health. */
@NullMarked
package dev.distlock.internal.ops;

import org.jspecify.annotations.NullMarked;
