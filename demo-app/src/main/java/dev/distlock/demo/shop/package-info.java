/** The flash-sale service: the part to copy. It knows nothing of the rest of the demo. */
@NullMarked
package dev.distlock.demo.shop;

import org.jspecify.annotations.NullMarked;
