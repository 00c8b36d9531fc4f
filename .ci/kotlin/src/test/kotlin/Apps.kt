package dev.distlock.kotlin

import dev.distlock.LockHandle
import dev.distlock.autoconfigure.DistributedLockAutoConfiguration
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.reactor.ReactorContext
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import org.springframework.boot.autoconfigure.AutoConfigurations
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration
import org.springframework.boot.test.context.runner.ApplicationContextRunner

val localApp: ApplicationContextRunner =
  ApplicationContextRunner()
    .withPropertyValues("distributed-lock.store=local")
    .withConfiguration(
      AutoConfigurations.of(AopAutoConfiguration::class.java, DistributedLockAutoConfiguration::class.java)
    )

suspend fun currentLock(): LockHandle =
  currentCoroutineContext()[ReactorContext]!!.context.get(LockHandle::class.java)

/** Runs on one thread, so a test hangs if the library blocks it. */
fun test(body: suspend CoroutineScope.() -> Unit): Unit = runBlocking { withTimeout(30_000, body) }

suspend fun until(condition: () -> Boolean) {
  while (!condition()) delay(5)
}

suspend inline fun <reified T : Throwable> failsWith(noinline body: suspend () -> Any?): T {
  val outcome = runCatching { body() }
  return outcome.exceptionOrNull() as? T ?: throw AssertionError("Not ${T::class}: $outcome", outcome.exceptionOrNull())
}
