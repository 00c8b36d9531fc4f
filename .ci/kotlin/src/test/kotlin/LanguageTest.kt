package dev.distlock.kotlin

import dev.distlock.*
import io.r2dbc.spi.ConnectionFactories
import java.math.BigDecimal
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.springframework.boot.test.context.runner.ApplicationContextRunner
import org.springframework.jdbc.datasource.DataSourceTransactionManager
import org.springframework.jdbc.datasource.DriverManagerDataSource
import org.springframework.r2dbc.connection.R2dbcTransactionManager
import org.springframework.stereotype.Service
import org.springframework.transaction.annotation.Propagation
import org.springframework.transaction.annotation.Transactional

/** What Kotlin compiles differently from how it reads. */
class LanguageTest {
  @JvmInline value class Id(val raw: Long)

  @JvmInline value class PlainId(val raw: Long) { override fun toString() = raw.toString() }

  data class Line(val id: Id?, val amount: Any?)

  data class Labelled(val id: Long, val amount: BigDecimal) { override fun toString() = "line $id" }

  @Service
  class Orders(private val locks: DistributedLocks) {
    @DistributedLock(key = "'order:' + #id") fun typed(id: Id) = locks.current().key()
    @DistributedLock(key = "'order:' + #id") fun nullable(id: Id?) = locks.current().key()
    @DistributedLock(key = "'order:' + #id.raw") fun unwrapped(id: Id?) = locks.current().key()
    @DistributedLock(key = "#ids.!['order:' + #this]") fun listed(ids: List<Id>) = locks.current().key()
    @DistributedLock(key = "#ids.!['order:' + raw]") fun listedRaw(ids: List<Id>) = locks.current().key()
    @DistributedLock(key = "#part") fun whole(part: Any) = locks.current().key()
    @DistributedLock(key = "#part.hashCode()") fun hashed(part: Any) = locks.current().key()
  }

  @Service
  class Fallbacks {
    @DistributedLock(key = "'k'", fallback = "hidden") fun plain(id: Long) = "ran"
    internal fun hidden(id: Long) = "hidden $id"

    @DistributedLock(key = "'k'", fallback = "later") fun typed(id: Id) = "ran"
    fun later(id: Id, busy: LockBusyException) = "later ${id.raw}"

    @DistributedLock(key = "'k'", fallback = "both") suspend fun suspending(id: Id) = "ran"
    internal suspend fun both(id: Id) = "both ${id.raw}"
  }

  @Service
  class Overloads(private val locks: DistributedLocks) {
    @JvmOverloads
    @DistributedLock(key = "#region + ':' + #id")
    fun ship(id: Long, region: String = "eu") = locks.current().key()
  }

  @Service
  class Callers {
    @DistributedLock(key = "#id") fun ship(id: Long) {}
    fun typed(id: Id) = ship(id.raw)
    internal fun hidden() = ship(1)
  }

  @Service class Transacting { @DistributedLock @Transactional suspend fun run() {} }

  @Service class NamingJdbc { @DistributedLock @Transactional("jdbc") suspend fun run() {} }

  @Service
  @Transactional
  class NoSuspendingTransaction {
    @DistributedLock fun blocking() {}
    @DistributedLock @Transactional(propagation = Propagation.NOT_SUPPORTED) suspend fun run() {}
  }

  private inline fun <reified T : Any> using(crossinline body: (T, DistributedLocks) -> Unit) {
    localApp.withBean(T::class.java).run { body(it.getBean(T::class.java), it.getBean(DistributedLocks::class.java)) }
  }

  private fun ApplicationContextRunner.failure(): String? {
    var failure: String? = null
    run { failure = it.startupFailure?.stackTraceToString() }
    return failure
  }

  private fun refused(fix: String, call: () -> Unit) {
    assertThatThrownBy(call).isInstanceOf(LockKeyException::class.java).hasMessageContaining(fix)
  }

  @Test
  fun `a value class gives an id one key`() = using<Orders> { orders, _ ->
    refused("Use its property raw") { orders.nullable(Id(42)) }
    refused("Use its property raw") { orders.listed(listOf(Id(42))) }
    refused("Use its property raw") { orders.whole(Id(42)) }
    assertThat(listOf(orders.typed(Id(42)), orders.unwrapped(Id(42)), orders.listedRaw(listOf(Id(42))))).containsOnly("order:42")
    assertThat(orders.whole(PlainId(42))).isEqualTo("42")
  }

  @Test
  fun `the hash code of a data class is refused only if it includes an identity`() = using<Orders> { orders, _ ->
    refused("Use its name()") { orders.hashed(Line(Id(1), LockMode.SHARED)) }
    assertThat(orders.hashed(Line(Id(1), "x"))).isEqualTo(Line(Id(1), "x").hashCode().toString())
  }

  @Test
  fun `a data class is checked as a record is`() = using<Orders> { orders, _ ->
    refused("stripTrailingZeros") { orders.whole(Line(Id(1), BigDecimal.TEN)) }
    refused("with a null in it") { orders.whole(Line(Id(1), null)) }
    refused("order can differ") { orders.whole(1 to hashSetOf(1, 2)) }
    assertThat(orders.whole(Line(Id(1), 10))).isEqualTo("Line(id=Id(raw=1), amount=10)")
    assertThat(orders.whole(Labelled(1, BigDecimal.TEN))).isEqualTo("line 1")
  }

  @Test
  fun `a fallback may be internal or take a value class`() = using<Fallbacks> { bean, locks ->
    locks.tryAcquire("k").get().use {
      assertThat(bean.plain(1)).isEqualTo("hidden 1")
      assertThat(bean.typed(Id(2))).isEqualTo("later 2")
      test { assertThat(bean.suspending(Id(3))).isEqualTo("both 3") }
    }
  }

  @Test
  fun `an overload generated for Java takes the lock`() = using<Overloads> { bean, _ ->
    assertThat(Overloads::class.java.getMethod("ship", Long::class.java).invoke(bean, 7L)).isEqualTo("eu:7")
    assertThat(bean.ship(7, "us")).isEqualTo("us:7")
  }

  @Test
  fun `allow-self-calls takes the name that the source has`() {
    fun allowing(names: String) =
      localApp.withBean(Callers::class.java).withPropertyValues("distributed-lock.allow-self-calls=$names").failure()
    assertThat(allowing("Callers.typed,Callers.hidden")).isNull()
    assertThat(allowing("Callers.hidden")).contains("Callers.typed to distributed-lock.allow-self-calls")
    assertThat(allowing("Callers.typed")).contains("Callers.hidden to distributed-lock.allow-self-calls")
  }

  @Test
  fun `a suspend function's transaction needs a reactive manager`() {
    val jdbc = localApp.withBean("jdbc", DataSourceTransactionManager::class.java, DriverManagerDataSource("jdbc:h2:mem:unused"))
    val both = jdbc.withBean(R2dbcTransactionManager::class.java, ConnectionFactories.get("r2dbc:h2:mem:///unused"))
    assertThat(jdbc.withBean(Transacting::class.java).failure()).contains("TransactionTemplate")
    assertThat(both.withBean(NamingJdbc::class.java).failure()).contains("TransactionTemplate")
    assertThat(both.withBean(Transacting::class.java).failure()).isNull()
    assertThat(jdbc.withBean(NoSuspendingTransaction::class.java).failure()).isNull()
  }
}
