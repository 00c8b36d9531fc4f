/** Spring Boot auto-configuration, and the {@code distributed-lock} properties. */
@NullMarked
package dev.distlock.autoconfigure;

import org.jspecify.annotations.NullMarked;
