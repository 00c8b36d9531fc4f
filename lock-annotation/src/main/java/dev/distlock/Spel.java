package dev.distlock;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.intellij.lang.annotations.Language;

/**
 * Tells IntelliJ IDEA that an attribute is SpEL. With {@code @Language} on the attribute itself,
 * {@code javac -Xlint} would warn every user who does not have JetBrains' annotations.
 */
@Language("SpEL")
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.METHOD)
@interface Spel {}
