/** Support for testing an application that uses locks, with no Redis. */
@NullMarked
package dev.distlock.test;

import org.jspecify.annotations.NullMarked;
