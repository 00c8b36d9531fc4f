/** What operators see: observations, gauges, the Actuator endpoint and health. */
@NullMarked
package dev.distlock.internal.ops;

import org.jspecify.annotations.NullMarked;
