/** HTTP statuses for refused locks, in Spring MVC and WebFlux. */
@NullMarked
package dev.distlock.internal.web;

import org.jspecify.annotations.NullMarked;
