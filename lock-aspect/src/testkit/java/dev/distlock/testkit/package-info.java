/** Starts real Redis servers, faulty networks and child JVMs on the loopback interface. */
@NullMarked
package dev.distlock.testkit;

import org.jspecify.annotations.NullMarked;
