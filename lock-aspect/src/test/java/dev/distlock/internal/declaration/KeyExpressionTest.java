package dev.distlock.internal.declaration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.distlock.LockKeyException;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.spel.standard.SpelExpressionParser;

class KeyExpressionTest {

  enum Colour {
    RED {
      @Override
      public String toString() {
        return "not the name";
      }
    }
  }

  record Box(Object value) {}

  record Labelled(String label, List<Object> hidden) {
    @Override
    public String toString() {
      return label;
    }
  }

  /** Has a getter, a public field and a toString like a generated one. */
  static class Holder {
    public final Object value;
    int reads;

    Holder(Object value) {
      this.value = value;
    }

    public Object getCounted() {
      reads++;
      return value;
    }

    public Object getBroken() {
      throw new IllegalStateException("forged\nline");
    }

    @Override
    public String toString() {
      return "Holder(value=" + value + ")";
    }
  }

  @Entity
  static class Account {
    @Id public long id = 7;

    @Override
    public String toString() {
      return "Account(balance=0)";
    }
  }

  private static final OffsetDateTime NOON = OffsetDateTime.parse("2030-01-01T12:00+02:00");

  static class Service {
    void call(Object a, Object b) {}
  }

  private static Declaration lock(String key) {
    return Declared.with(Service.class, "call", Map.of("key", key));
  }

  private static List<String> keys(String key, Object a, Object b) {
    return lock(key).keys(new Service(), new Object[] {a, b});
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '`',
      textBlock =
          """
          'order:' + #a                            => order:7
          #p0 + ':' + #a1.value                    => 7:x
          #a + 1 + ':' + 1 + #a                    => 8:17
          'n:' + (#a + #a)                         => n:14
          #b.value().toUpperCase()                 => X
          '${app}:' + @tenant                      => shop:acme
          T(Long).toBinaryString(#a)               => 111
          methodName + #root.args[0]               => call7
          #root.targetClass.simpleName             => Service
          {id: #a}[id]                             => 7
          #a > 5 ? 'big:' + #a : 'small'           => big:7
          """)
  void keyIsSpelAsInCacheable(String key, String expected) {
    assertThat(keys(key, 7L, new Box("x"))).containsExactly(expected);
  }

  @Test
  void defaultKeyIsTheDeclaringClassAndMethod() {
    class Sub extends Service {}
    assertThat(Declared.with(Sub.class, "call", Map.of()).keys(new Sub(), new Object[2]))
        .containsExactly(Service.class.getName() + ".call");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"#{1 + 1}", "${app}", "T(System).exit(1)", "null", "a.Object@1f", " 'é\n"})
  void argumentsTextStaysText(String text) {
    assertThat(keys("'k:' + #a", text, null)).containsExactly("k:" + text);
    assertThat(keys("#a", new Box(text), null)).containsExactly("Box[value=" + text + "]");
  }

  @Test
  void collectionsAndArraysGiveAKeyForEachElement() {
    assertThat(keys("{'acct:' + #a, 'acct:' + #b}", 2, 1)).containsExactly("acct:2", "acct:1");
    assertThat(keys("#a", new long[] {3, 4}, null)).containsExactly("3", "4");
    assertThat(keys("{#a, #b}", "x", Set.of("y"))).containsExactly("x", "y");
    assertThat(keys("#a.?[#this > #b].!['n:' + #this]", List.of(1, 2), 1)).containsExactly("n:2");
    assertThat(keys("#a", List.of(), null)).isEmpty();
  }

  @Test
  void projectionCanGiveTenThousandKeys() {
    List<Box> boxes = IntStream.range(0, 10_000).mapToObj(Box::new).toList();
    assertThat(keys("#a.!['item:' + value]", boxes, null)).hasSize(10_000).endsWith("item:9999");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'k:' + #a",
        "'k:' + #a + ':' + #b",
        "#b + #a",
        "('k:' + #a).trim()",
        "#b.concat(':' + #a)",
        "true ? 'k:' + #a : 'other'",
        "{#b, 'k:' + #a}",
        "{1}.!['k:' + #a]",
        "('k:' + #a) ?: 'other'"
      })
  void nullPartIsNamedWhereverItIsJoined(String key) {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> keys(key, null, "b"))
        .withMessageContaining("#a is null")
        .satisfies(refused -> assertThat(refused.key()).isEqualTo(key));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'k:' + (#a ?: 'none')",
        "'k:' + (#a?.value ?: 'none')",
        "'k:' + (#a?.toString() ?: 'none')",
        "#a == null ? 'k:none' : 'k:' + #a"
      })
  void nullIsFineWhereTheExpressionHandlesIt(String key) {
    assertThat(keys(key, null, null)).containsExactly("k:none");
  }

  static Stream<Arguments> unusableValues() {
    Supplier<String> lambda = () -> "";
    return Stream.of(
        arguments("#a", null, "is null"),
        arguments("#a", Arrays.asList("x", null), "is null"),
        arguments("'k:' + #a", new String[] {"x"}, "protect none of its elements"),
        arguments("'k:' + #a", List.of(1, 2), "protect none of its elements"),
        arguments("'k:' + #a", new TreeSet<>(Set.of(1)), "protect none of its elements"),
        arguments("'k:'.concat(#a)", List.of(1), "protect none of its elements"),
        arguments("#a.toString()", List.of(1), "protect none of its elements"),
        arguments("#a", BigDecimal.TEN, "stripTrailingZeros"),
        arguments("#a", List.of(BigDecimal.TEN), "stripTrailingZeros"),
        arguments("'k:' + #a", new Box(BigDecimal.TEN), "stripTrailingZeros"),
        arguments("'k:' + #a", NOON, "toInstant"),
        arguments("'k:' + #a", NOON.toZonedDateTime(), "toInstant"),
        arguments("'k:' + #a", NOON.toOffsetTime(), "withOffsetSameInstant"),
        arguments("'k:' + #a", new Account(), "JPA entity"),
        arguments("'k:' + #a", new Account() {}, "JPA entity"),
        arguments("'k:' + #a", new Box(new Account()), "JPA entity"),
        arguments("'k:' + #a", new Box(null), "with a null in it"),
        arguments("#a", new Box(new Box(null)), "with a null in it"),
        arguments("'k:' + #a.value", new Box(null), "#a.value is null"),
        arguments("'k:' + #a?.value", null, "#a?.value is null"),
        arguments("'k:' + #a.value", null, "'value' cannot be found on null"),
        arguments("#a", new Object(), "toString is Object's"),
        arguments("#a.toString()", new Object(), "toString is Object's"),
        arguments("#a", List.of(new Object()), "toString is Object's"),
        arguments("'k:' + #a", new Box(List.of(new Box(lambda))), "toString is Object's"),
        arguments("'k:' + #a", new Box(Optional.of(new Object())), "toString is Object's"),
        arguments("'k:' + #a", new Box(new int[] {1}), "int[]"),
        arguments("'k:' + #a", new Holder(new Object()), "includes Object's toString"),
        arguments("'k:' + #a", new Holder(new byte[1]), "includes Object's toString"),
        arguments("'k:' + #a", new Holder(new String[1]), "includes Object's toString"),
        arguments("'k:' + #a", new Holder(lambda), "includes Object's toString"),
        arguments("'k:' + #a", new Box(Set.of(1, 2)), "order can differ"),
        arguments("'k:' + #a", new Box(Map.of(1, 2)), "order can differ"),
        arguments("'k:' + #a", Date.from(Instant.EPOCH), "time zone"),
        arguments("'k:' + #a", Optional.empty(), "is an Optional"),
        arguments("#a", new byte[] {1, 2}, "byte[]"),
        arguments("#a", "ab".toCharArray(), "char[]"),
        arguments("#a.broken", new Holder(1), "forged\\u000aline"));
  }

  @ParameterizedTest
  @MethodSource("unusableValues")
  void valueWithoutOneStableTextIsRefused(String key, Object value, String reason) {
    assertThatExceptionOfType(LockKeyException.class)
        .isThrownBy(() -> keys(key, value, null))
        .withMessageContaining(reason);
  }

  @Test
  void fixesForAmbiguousPartsGiveOneKeyForEqualValues() {
    String amount = "'k:' + #a.stripTrailingZeros().toPlainString()";
    assertThat(keys(amount, new BigDecimal("10.0"), null)).containsExactly("k:10");
    assertThat(keys(amount, new BigDecimal("10.00"), null)).containsExactly("k:10");
    assertThat(keys("'k:' + #a.toInstant()", NOON, null)).containsExactly("k:2030-01-01T10:00:00Z");
    String time = "#a.withOffsetSameInstant(T(java.time.ZoneOffset).UTC).toLocalTime().toString()";
    assertThat(keys(time, NOON.toOffsetTime(), null)).containsExactly("10:00");
    assertThat(keys("'k:' + #a.id", new Account(), null)).containsExactly("k:7");
  }

  @Test
  void onlyWhatIsPrintedHasToBeStable() {
    Labelled cyclic = new Labelled("label", new ArrayList<>(List.of(new Object())));
    cyclic.hidden().add(cyclic);
    assertThat(keys("#a", cyclic, null)).containsExactly("label");
    assertThat(keys("#a", new Labelled("label", null), null)).containsExactly("label");
    assertThat(keys("#a", new Holder("jo.Ann@abc.de"), null))
        .containsExactly("Holder(value=jo.Ann@abc.de)");
  }

  @Test
  void getterRunsOncePerCall() {
    Holder holder = new Holder(new Holder("x"));
    assertThat(keys("'k:' + #a.counted.value", holder, null)).containsExactly("k:x");
    assertThat(holder.reads).isOne();
  }

  @Test
  void everyKeyEqualsWhatSpelsInterpreterGivesAsArgumentsChangeClass() {
    List<Object> values =
        List.of(
            "s",
            "",
            3,
            4L,
            (short) 5,
            1.5,
            'c',
            true,
            BigInteger.TEN,
            new UUID(1, 2),
            Colour.RED,
            LocalDate.EPOCH,
            Locale.UK,
            String.class,
            new Box(1),
            new Box(List.of(1, "x")),
            new byte[] {1, 2},
            new char[] {'a', 'b'},
            new TreeMap<>(Map.of(1, 2)),
            Duration.ZERO);
    Random random = new Random(1);
    int compared = 0;
    for (int i = 0; i < 200; i++) {
      String key = "'k' + " + sum(random, 3);
      Declaration lock = lock(key);
      for (int call = 0; call < 10; call++) {
        Object inner = pick(random, values);
        Object[] args = {
          pick(random, values), random.nextBoolean() ? new Box(inner) : new Holder(inner)
        };
        String expected = interpreted(key, args);
        if (expected == null) {
          assertThatThrownBy(() -> lock.keys(this, args), key).isInstanceOf(LockKeyException.class);
        } else {
          assertThat(lock.keys(this, args)).as(key).containsExactly(expected);
          compared++;
        }
      }
    }
    assertThat(compared).isGreaterThan(1_000);
  }

  private static String sum(Random random, int depth) {
    if (depth == 0 || random.nextInt(3) == 0) {
      return pick(
          random, List.of("#a", "#p0", "#b.value", "#b?.value", "':'", "2", "#a.class.name"));
    }
    String sum = sum(random, depth - 1) + " + " + sum(random, depth - 1);
    return random.nextBoolean() ? sum : "(" + sum + ")";
  }

  private static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static String interpreted(String key, Object[] args) {
    EvaluationContext context =
        new MethodBasedEvaluationContext(
            new Object(),
            Declared.method(Service.class, "call"),
            args,
            new DefaultParameterNameDiscoverer());
    try {
      return (String) new SpelExpressionParser().parseRaw(key).getValue(context);
    } catch (EvaluationException refused) {
      return null;
    }
  }
}
