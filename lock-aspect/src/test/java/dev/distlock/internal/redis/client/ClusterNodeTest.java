package dev.distlock.internal.redis.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.distlock.internal.redis.client.SlotMap.Range;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterNodeTest {
  private static final Address ASKED = new Address("seed", 7000);

  @Test
  void slotsBelongToTheirPrimariesAndReplicasAreListed() {
    SlotMap map =
        read(
            """
            b 10.0.0.2:7001@17001 master - 0 1 2 connected 101-199 201-16383
            a 10.0.0.1:7000@17000 myself,master - 0 0 1 connected 0-100 200
            c 10.0.0.3:7002@17002 slave a 0 1 1 connected
            """);

    Address a = new Address("10.0.0.1", 7000);
    Address b = new Address("10.0.0.2", 7001);
    assertThat(map.ranges())
        .containsExactly(
            new Range(0, 100, a),
            new Range(101, 199, b),
            new Range(200, 200, a),
            new Range(201, 16_383, b));
    assertThat(map.nodes()).containsExactly(b, a, new Address("10.0.0.3", 7002));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          10.0.0.1:7001                          | 10.0.0.1 | 10.0.0.1
          10.0.0.1:7001@17001                    | 10.0.0.1 | 10.0.0.1
          10.0.0.1:7001@17001,                   | 10.0.0.1 | 10.0.0.1
          10.0.0.1:7001@17001,redis-1            | redis-1  | 10.0.0.1
          10.0.0.1:7001@17001,redis-1,shard-id=a | redis-1  | 10.0.0.1
          10.0.0.1:7001@17001,,shard-id=a        | 10.0.0.1 | 10.0.0.1
          redis-1:7001@17001                     | redis-1  | redis-1
          fd00::1:7001@17001                     | fd00::1  | fd00::1
          [fd00::1]:7001@17001,redis-1           | redis-1  | fd00::1
          :7001@17001                            | seed     | seed
          :7001@17001,redis-1                    | redis-1  | seed
          """)
  void serverIsDialledByItsAnnouncedNameOrElseItsAddress(String field, String byName, String byIp) {
    var nodes = ClusterNode.parseAll("a " + field + " master - 0 0 1 connected 0-16383\r\n");

    assertThat(SlotMap.of(nodes, ASKED, true).primaryOf(0)).contains(new Address(byName, 7001));
    assertThat(SlotMap.of(nodes, ASKED, false).primaryOf(0)).contains(new Address(byIp, 7001));
  }

  @Test
  void successorIsKeptBesideAFailedServerWithItsAddress() {
    SlotMap map =
        read(
            """
            old 10.0.0.1:7000@17000 master,fail - 1 1 1 disconnected
            new 10.0.0.1:7000@17000 master - 0 2 2 connected 0-16383
            """);

    assertThat(map.primaryOf(0)).contains(new Address("10.0.0.1", 7000));
    assertThat(map.nodes()).containsExactly(new Address("10.0.0.1", 7000));
  }

  @Test
  void serversThatDoNotWorkAreNotAskedButKeepTheirSlots() {
    SlotMap map =
        read(
            """
            a 10.0.0.1:7000@17000 master,fail - 1 1 1 disconnected 0-9
            b :0@0 master,noaddr - 1 1 1 disconnected
            c 10.0.0.3:7000@17000 handshake - 1 0 0 disconnected
            d 10.0.0.4:7000@17000 master,fail? - 1 1 1 disconnected 10-19
            e 10.0.0.5:7000@17000 slave,nofailover d 0 1 1 connected
            """);

    assertThat(map.nodes()).extracting(Address::host).containsExactly("10.0.0.4", "10.0.0.5");
    assertThat(map.primaryOf(0)).contains(new Address("10.0.0.1", 7000));
  }

  @Test
  void slotOnTheMoveStaysWithTheServerThatListsIt() {
    SlotMap map =
        read("a 10.0.0.1:7000@17000 myself,master - 0 0 1 connected 0-9 10-19 [5->-b] [77-<-b]");

    assertThat(map.ranges()).containsExactly(new Range(0, 19, new Address("10.0.0.1", 7000)));
  }

  /** In Turkish, the capital of i is not I. */
  @Test
  void localeMakesNoDifference() {
    String text = "a 10.0.0.1:7000@17000 master,fail - 1 1 1 disconnected 0-16383";
    SlotMap expected = read(text);
    Locale usual = Locale.getDefault();
    Locale.setDefault(Locale.forLanguageTag("tr"));
    try {
      assertThat(read(text)).isEqualTo(expected);
    } finally {
      Locale.setDefault(usual);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"OK", "a nowhere master - 0 0 1 connected 0-16383"})
  void lineOfAnUnknownFormIsNotTakenForAServerWithoutSlots(String line) {
    assertThatIllegalArgumentException().isThrownBy(() -> read(line)).withMessageContaining(line);
  }

  private static SlotMap read(String text) {
    return SlotMap.of(ClusterNode.parseAll(text), ASKED, true);
  }
}
