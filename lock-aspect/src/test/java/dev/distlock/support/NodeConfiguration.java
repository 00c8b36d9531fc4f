package dev.distlock.support;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/** Imports what its file under META-INF/spring lists, by name because Boot 4 moved some of it. */
@ImportAutoConfiguration
class NodeConfiguration {}
