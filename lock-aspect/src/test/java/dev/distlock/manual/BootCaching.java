package dev.distlock.manual;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.cache.annotation.EnableCaching;

/** Imports Boot's cache auto-configuration by name, because Boot 4 moved it. */
@EnableCaching
@ImportAutoConfiguration
class BootCaching {}
