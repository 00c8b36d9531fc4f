package dev.distlock.kotlin

import kotlin.coroutines.intrinsics.COROUTINE_SUSPENDED
import org.aspectj.lang.annotation.Around
import org.aspectj.lang.annotation.Aspect
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

class InnerAdviceTest {
  @Aspect
  class Answering(private val answer: Any) {
    @Around("execution(* dev.distlock.kotlin.Work.locked(..))") fun answer() = answer
  }

  private fun answeredWith(answer: Any, check: suspend (Work) -> Unit) {
    localApp.withBean(Work::class.java).withBean(Answering::class.java, answer).run { context ->
      test { check(context.getBean(Work::class.java)) }
    }
  }

  @Test
  fun `advice may answer with a ready value, as a cache does`() =
    answeredWith("cached") { assertThat(it.locked("key") { "fresh" }).isEqualTo("cached") }

  @Test
  fun `advice that hides the end of the function fails the call`() =
    answeredWith(COROUTINE_SUSPENDED) {
      assertThat(failsWith<IllegalStateException> { it.locked("key") {} }).hasMessageContaining("return the Mono")
    }
}
