/** The service that meets the faults, in a JVM of its own. It does not know whose lock it uses. */
@NullMarked
package dev.distlock.benchmark.fault.service;

import org.jspecify.annotations.NullMarked;
