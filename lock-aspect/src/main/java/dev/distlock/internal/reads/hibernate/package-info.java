/** Refreshes a persistence context, with only the methods that Hibernate 6.6 and 7 both have. */
@NullMarked
package dev.distlock.internal.reads.hibernate;

import org.jspecify.annotations.NullMarked;
