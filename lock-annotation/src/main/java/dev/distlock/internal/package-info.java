/** Not API. Nothing in or below this package is kept compatible between releases. */
@NullMarked
package dev.distlock.internal;

import org.jspecify.annotations.NullMarked;
