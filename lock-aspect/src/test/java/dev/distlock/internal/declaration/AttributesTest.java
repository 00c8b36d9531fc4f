package dev.distlock.internal.declaration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.LockKeyException;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AttributesTest {

  record Address(String city) {}

  record Command(String sku, Address address) {}

  static class Service {
    void call(long orderId, Command cmd, Object any) {}

    public String getRegion() {
      return "north";
    }
  }

  private static Declaration with(Map<String, ?> attributes) {
    return Declared.with(Service.class, "call", attributes);
  }

  private static boolean applies(String condition, Object any) {
    return with(Map.of("condition", condition))
        .applies(new Service(), new Object[] {1L, null, any});
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "|",
      quoteCharacter = '`',
      textBlock =
          """
          key | 'order:' + #ordrId           | #ordrId, which is not a parameter. Use one of its parameters: #orderId, #cmd, #any
          key | #any.![#this + #p3]          | #p3, which is not a parameter
          key | true ? 'a' : {x: #result}    | #result, which is not a parameter
          key | 'a' + "it's:#orderId"        | #orderId inside quotes
          key | 'order: + #orderId           | is not valid SpEL
          key | 'order:' +                   | is not valid SpEL
          key | #cmd.skew                    | property skew, which dev.distlock.internal.declaration.AttributesTest$Command does not have
          key | #cmd.address.town            | property town
          key | #orderId.id                  | which java.lang.Long does not have
          key | #cmd.skew()                  | method skew
          key | name()                       | write target.name()
          key | #hash(#any)                  | calls a function
          key | @missing.name                | bean 'missing'
          key | T(UUID).randomUUID()         | T(java.util.UUID)
          key | '${missing}'                 | placeholder with no value
          key | ${missing:}                  | key is blank
          condition | #ordrId > 0            | #ordrId, which is not a parameter
          condition | #orderId = 0           | write ==
          condition | #orderId               | gives Long, not true or false
          waitTime | 30                      | Add a unit: 30ms or 30s
          waitTime | -1s                     | waitTime must be between
          leaseTime | 0                      | leaseTime must be between 100ms
          minHoldTime | soon                 | minHoldTime 'soon' is refused. Write a duration
          permits | 3                        | Add mode = LockMode.SHARED
          """)
  void mistakeIsRefusedWithItsCauseAndFix(String attribute, String text, String message) {
    assertThat(Declared.refusal(Service.class, "call", Map.of(attribute, text))).contains(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "|",
      quoteCharacter = '`',
      textBlock =
          """
          daily-report        | has the bare word daily         | 'daily-report'
          ${app}              | has the bare word shop          | 'shop'
          order:#orderId      | is not valid SpEL               | 'order:' + #orderId
          order:#{#orderId}   | is not valid SpEL               | 'order:' + #orderId
          stock:{#cmd.sku}:x  | is not valid SpEL               | 'stock:' + #cmd.sku + ':x'
          订单：#orderId       | is not valid SpEL               | '订单：' + #orderId
          'order:#orderId'    | has #orderId inside quotes      | 'order:' + #orderId
          'order:#{orderId}'  | has #orderId inside quotes      | 'order:' + #orderId
          '#cmd.sku/#orderId' | has #cmd inside quotes          | #cmd.sku + '/' + #orderId
          """)
  void misspelledKeyIsShownItsOwnCorrectedText(String key, String cause, String corrected) {
    assertThat(Declared.refusal(Service.class, "call", Map.of("key", key)))
        .contains(cause)
        .endsWith(
            ". Put text in single quotes and join values to it with +, as in key = \"%s\"."
                .formatted(corrected));
    assertThat(with(Map.of("key", corrected))).isNotNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "|",
      quoteCharacter = '`',
      textBlock =
          """
          key | 'order:#orderId'   | has #orderId inside quotes, where it is only text. Put text in single quotes and join values to it with +, as in key = "'order:' + #orderId".
          key | 'order:' + orderId | has the bare word orderId, which SpEL reads as a property. Write #orderId for the parameter, or 'orderId' for text.
          key | 'stock:' + region  | has the bare word region, which SpEL reads as a property. Write target.region for the property of this bean, or 'region' for text.
          key | #root.caches       | uses the property caches, which #root does not have. Use one of args, method, methodName, target and targetClass.
          key | name()             | calls name() on nothing. For a method of this bean, write target.name().
          condition | large        | has the bare word large, which SpEL reads as a property. Write a test, as in condition = "#amount > 0".
          """)
  void mistakeInAnExpressionQuotesItAndThenGivesTheCauseAndTheFix(
      String attribute, String text, String message) {
    assertThat(Declared.refusal(Service.class, "call", Map.of(attribute, text)))
        .endsWith("cannot work: %s '%s' %s".formatted(attribute, text, message));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "#any.whatever",
        "#any[word]",
        "#any.![sku]",
        "'{orderId}#1'",
        "'it''s:' + #orderId + \"'\"",
        "#cmd.sku.bytes.length",
        "target.name()"
      })
  void whatOnlyACallCanTellIsAccepted(String key) {
    assertThat(with(Map.of("key", key))).isNotNull();
  }

  @Test
  void classWithoutParameterNamesIsToldOfTheFlagAndOfPositions() {
    // The JDK is compiled without -parameters.
    assertThat(Declared.refusal(Random.class, "setSeed", Map.of("key", "#seed")))
        .contains("-parameters", "#p0");
  }

  @Test
  void waitAndLeaseTimesAreLeftToThePropertiesUnlessGiven() {
    LockOptions options = with(Map.of()).options();
    assertThat(options.waitTime()).isEmpty();
    assertThat(options.leaseTime()).isEmpty();
    assertThat(options.mode()).isEqualTo(LockMode.EXCLUSIVE);
  }

  @Test
  void everyOptionIsRead() {
    Declaration lock =
        with(
            Map.of(
                "waitTime",
                "${wait}",
                "leaseTime",
                "PT1M",
                "minHoldTime",
                "500ms",
                "mode",
                LockMode.SHARED,
                "permits",
                "${permits: 3}",
                "untilTransactionEnds",
                false,
                "interruptOnLoss",
                false));
    assertThat(lock.options().waitTime()).contains(Duration.ofSeconds(2));
    assertThat(lock.options().leaseTime()).contains(Duration.ofMinutes(1));
    assertThat(lock.options().minHoldTime()).hasMillis(500);
    assertThat(lock.options().permits()).isEqualTo(3);
    assertThat(lock.options().untilTransactionEnds()).isFalse();
    assertThat(lock.annotation().interruptOnLoss()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "-1", "1.5", "three", "${permits:}", "99999999999"})
  void permitsMustBeAPositiveWholeNumber(String permits) {
    assertThat(
            Declared.refusal(
                Service.class, "call", Map.of("mode", LockMode.SHARED, "permits", permits)))
        .contains("not a whole number of 1 or more");
  }

  @Test
  void conditionDecidesWhetherTheLockApplies() {
    assertThat(applies("", null)).isTrue();
    assertThat(applies("#any != null", "x")).isTrue();
    assertThat(applies("#any != null", null)).isFalse();
    assertThat(applies("${locking:FALSE}", null)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"#any", "#any.flag", "'perhaps'"})
  void conditionWithoutAVerdictNeverLetsTheCallRunUnlocked(String condition) {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> applies(condition, null))
        .withMessageContaining("this condition");
  }

  @Test
  void nullConditionIsCalledNullAndNotAFailure() {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> applies("#any", null))
        .withMessageEndingWith("this condition is null, not true or false. Give a default with ?:")
        .withNoCause();
  }
}
