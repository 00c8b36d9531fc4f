package dev.distlock.kotlin

import dev.distlock.DistributedLock
import dev.distlock.WhenBusy
import kotlin.concurrent.thread
import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.DynamicTest.dynamicTest
import org.junit.jupiter.api.TestFactory
import org.springframework.beans.factory.ObjectProvider
import org.springframework.stereotype.Service
import org.springframework.transaction.support.TransactionTemplate

data class Order(val id: Long)

@Service
abstract class Shop {
  @DistributedLock(key = "'order:' + #id") suspend fun pay(id: Long, note: String = "") = delay(1)

  @DistributedLock(key = "'order:' + #id") fun ship(id: Long) {}
}

class Unlocked {
  class Direct : Shop() { suspend fun run() = pay(1, "") }
  class WithDefaultArgument : Shop() { suspend fun run() { pay(1) } }
  class AfterASuspension : Shop() { suspend fun run() { delay(1); pay(1, ""); delay(1) } }
  class InALoop : Shop() { suspend fun run(ids: List<Long>) { ids.forEach { delay(1); pay(it, "") } } }
  class InWithContext : Shop() { suspend fun run() = withContext(Dispatchers.IO) { delay(1); pay(1, "") } }
  class InAFlow : Shop() { fun run() = flowOf(1L).map { pay(it, "") } }
  class InALambda : Shop() { fun run() = sequenceOf(1L).map { ship(it) }.toList() }
  class ByReference : Shop() { fun run() = sequenceOf(1L).map(this::ship).toList() }
  class BySuspendingReference : Shop() {
    @DistributedLock(key = "#id") suspend fun one(id: Long) {}
    fun run() = flowOf(1L).onEach(::one)
  }
  class ThroughAHelper : Shop() {
    suspend fun run() { delay(1); step(); delay(1) }
    private suspend fun step() { delay(1); pay(1, ""); delay(1) }
  }
  class WithAnotherKey : Shop() {
    @DistributedLock(key = "'order:' + #id") suspend fun run(id: Long, other: Long) { delay(1); pay(other, ""); delay(1) }
  }
  class LaunchedElsewhere : Shop() {
    private val scope = CoroutineScope(Dispatchers.Default)
    @DistributedLock(key = "'order:' + #id") suspend fun run(id: Long) { scope.launch { pay(id, "") } }
  }
  class WithAKeyFromAProperty : Shop() {
    @DistributedLock(key = "'order:' + #order.id") suspend fun run(order: Order) { delay(1); pay(order.id, ""); delay(1) }
  }
  class HandedToUnknownCode : Shop() {
    @DistributedLock(key = "'order:' + #id") fun run(id: Long, defer: (() -> Unit) -> Unit) = defer { ship(id) }
  }
  class InAFlowLaunchedElsewhere : Shop() {
    @DistributedLock(key = "'order:' + #id") fun run(id: Long, scope: CoroutineScope) { flow<Int> { pay(id, "") }.launchIn(scope) }
  }
  class ThroughAGeneratedOverload : Shop() {
    @JvmOverloads @DistributedLock(key = "#id") fun one(id: Long, note: String = "") {}
    fun run() = one(1)
  }
  class OnAnotherThread : Shop() {
    @DistributedLock(key = "'order:' + #id") fun run(id: Long) { thread { ship(id) } }
  }
}

class Sound {
  class NoSelfCall : Shop()
  class Suspending : Shop() {
    @DistributedLock(key = "#id") suspend fun run(id: Long, more: Int = 1) { delay(1); delay(1) }
  }
  class SameKey : Shop() {
    @DistributedLock(key = "'order:' + #id") suspend fun run(id: Long) { delay(1); pay(id, ""); ship(id); delay(1) }
  }
  class SameKeyWithDefaultArgument : Shop() {
    @DistributedLock(key = "'order:' + #id") suspend fun run(id: Long) { delay(1); pay(id); delay(1) }
  }
  class SameKeyInAMappedFlow : Shop() {
    @DistributedLock(key = "'order:' + #id") fun run(id: Long) = flow { emit(1); pay(id, "") }.map { ship(id) }.flowOn(Dispatchers.IO)
  }
  class SameKeyInACollectedFlow : Shop() {
    @DistributedLock(key = "'order:' + #id") suspend fun run(id: Long) { flow { emit(1); pay(id, "") }.collect { ship(id) }; delay(1) }
  }
  class SameKeyInASequence : Shop() {
    @DistributedLock(key = "'order:' + #id") fun run(id: Long) = sequenceOf(1).map { ship(id) }.toList()
  }
  class SameKeyInATransaction : Shop() {
    @DistributedLock(key = "'order:' + #id") fun run(id: Long, transaction: TransactionTemplate) = transaction.execute { ship(id) }
  }
  class SameKeyWithinATimeout : Shop() {
    @DistributedLock(key = "'order:' + #id") suspend fun run(id: Long) { withTimeout(5) { coroutineScope { repeat(2) { launch { pay(id) } } } } }
  }
  class SameKeyThroughAHelper : Shop() {
    @DistributedLock(key = "'order:' + #id") suspend fun run(id: Long) { step(id); delay(1) }
    private suspend fun step(id: Long) { delay(1); pay(id, ""); delay(1) }
  }
  class SameKeyInChildren : Shop() {
    @DistributedLock(key = "'order:' + #id")
    suspend fun run(id: Long) = withContext(Dispatchers.IO) { delay(1); launch { pay(id, "") }; async { ship(id) }.await() }
  }
  class SameKeyInRunBlocking : Shop() {
    @DistributedLock(key = "'order:' + #id") fun run(id: Long) = runBlocking { delay(1); pay(id, "") }
  }
  class SameKeyInAFlow : Shop() {
    @DistributedLock(key = "'order:' + #id") fun run(id: Long) = flow { emit(1); pay(id, "") }
  }
  class Overriding : Shop() { override suspend fun pay(id: Long, note: String) { delay(1); super.pay(id, note); delay(1) } }
  class ThroughTheProxy(private val self: ObjectProvider<Shop>) : Shop() {
    suspend fun run() { delay(1); self.getObject().pay(1); delay(1) }
  }
  interface Till { @DistributedLock(key = "#id") suspend fun open(id: Long) { delay(1); delay(1) } }
  class WithADefaultMethod : Shop(), Till
}

class Invalid {
  class SuspendingFlow : Shop() { @DistributedLock suspend fun run() = flowOf(1) }
  class Started : Shop() { @DistributedLock suspend fun run(): Deferred<Int> = CompletableDeferred(1) }
  class SkipWithoutNull : Shop() { @DistributedLock(whenBusy = WhenBusy.SKIP) suspend fun run() = 1 }
  class BlockingFallback : Shop() {
    @DistributedLock(fallback = "other") suspend fun run() = 1
    fun other() = 2
  }
  class FinalOverload : Shop() {
    @DistributedLock(key = "#id") fun run(id: Long, times: Int, note: String = "") {}
    @DistributedLock(key = "#id") final fun run(id: Long) = println(id)
  }
  class WrongFallback : Shop() {
    @DistributedLock(fallback = "other") suspend fun run() = 1
    suspend fun other() = "two"
  }
}

class StartUpTest {
  private fun beansIn(group: Class<*>) = group.declaredClasses.filterNot { it.isInterface }

  private fun refused(bean: Class<*>, reason: String) =
    dynamicTest(bean.simpleName) {
      localApp.withBean(bean).run {
        assertThat(it.startupFailure?.stackTraceToString()).`as`(bean.simpleName).contains(reason)
      }
    }

  @TestFactory
  fun `a call through this that lacks its key stops the start`() =
    beansIn(Unlocked::class.java).map { refused(it, "calls it through this") }

  @TestFactory
  fun `sound beans start`() =
    beansIn(Sound::class.java).map { bean ->
      dynamicTest(bean.simpleName) { localApp.withBean(bean).run { assertThat(it.startupFailure).`as`(bean.simpleName).isNull() } }
    }

  @TestFactory
  fun `declarations that cannot work stop the start`() =
    listOf(
      refused(Invalid.SuspendingFlow::class.java, "remove suspend"),
      refused(Invalid.Started::class.java, "Await the result"),
      refused(Invalid.SkipWithoutNull::class.java, "Unit or a nullable type"),
      refused(Invalid.BlockingFallback::class.java, "Declare suspend fun other()"),
      refused(Invalid.FinalOverload::class.java, "the method is final"),
      refused(Invalid.WrongFallback::class.java, "Make the fallback return"),
    )
}
