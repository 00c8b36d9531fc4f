package dev.distlock.kotlin

import kotlinx.coroutines.flow.collect
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.runBlocking
import org.junit.jupiter.api.Test

/** Prints what an uncontended call costs on the local store. Runs only with -Dtest=Timing. */
class Timing {
  @Test
  fun print() {
    localApp.withBean(Work::class.java).run { context ->
      val work = context.getBean(Work::class.java)
      time("suspend") { work.locked("key") {} }
      time("Flow") { work.stream("key", flowOf(1)).collect() }
      time("suspend, with a false condition") { work.unlocked("key") {} }
    }
  }

  private fun time(name: String, call: suspend () -> Unit) = runBlocking {
    val rounds =
      List(5) {
        val start = System.nanoTime()
        repeat(5_000) { call() }
        (System.nanoTime() - start) / 5_000_000
      }
    println("$name: ${rounds.min()} us")
  }
}
