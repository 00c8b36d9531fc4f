/** What the demo adds to the shop in each seller JVM, so that it can be watched and stopped. */
@NullMarked
package dev.distlock.demo.seller;

import org.jspecify.annotations.NullMarked;
