package dev.distlock.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.test.context.TestPropertySource;

/**
 * Switches locks on in a test, on the local store, and provides {@link TestLocks}. A slice such as
 * {@code @DataJpaTest} or {@code @WebMvcTest} leaves the library out, so without this annotation
 * its locked methods run unlocked.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@ImportAutoConfiguration
@TestPropertySource(properties = "distributed-lock.store=local")
public @interface AutoConfigureDistributedLocks {}
