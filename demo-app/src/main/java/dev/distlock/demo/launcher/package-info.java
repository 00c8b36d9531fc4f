/** Starts Redis, a database and the sellers, sends them buyers, and serves the page. */
@NullMarked
package dev.distlock.demo.launcher;

import org.jspecify.annotations.NullMarked;
