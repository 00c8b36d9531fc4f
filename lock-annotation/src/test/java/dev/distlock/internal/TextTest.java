package dev.distlock.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {

  @Test
  void ordinaryTextIsOnlyQuoted() {
    assertThat(Text.quote("订单 {7} %s 🔒")).isEqualTo("'订单 {7} %s 🔒'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0000", "000a", "000d", "001b", "0085", "2028", "2029", "202e", "d83d"})
  void characterThatCouldBreakOrDisguiseALogLineIsEscaped(String code) {
    String text = "a" + Character.toString(Integer.parseInt(code, 16));

    assertThat(Text.quote(text)).isEqualTo("'a\\u" + code + "'");
  }

  @Test
  void textIsCutShortAfterTwoHundredCharacters() {
    String shown = "k".repeat(200);

    assertThat(Text.quote(shown)).isEqualTo("'" + shown + "'");
    assertThat(Text.quote(shown + "k")).isEqualTo("'" + shown + "...'");
  }
}
