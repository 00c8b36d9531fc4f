/** SpEL: parses and checks keys and conditions, and gives a key its text. */
@NullMarked
package dev.distlock.internal.expression;

import org.jspecify.annotations.NullMarked;
