package dev.distlock.contract;

import static dev.distlock.support.Fleet.freshKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.support.Background;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

interface SharedWaitingContract extends Topic {

  @Test
  default void laterReadersQueueBehindAWaitingWriter() {
    String key = freshKey();
    LockHandle reader = fleet().acquire(A, key, SHARED);
    Background<LockHandle> writer = fleet().enqueue(B, key, EXCLUSIVE);
    fleet().awaitLine(key, 1);
    assertBusy(A, key, SHARED);
    Background<LockHandle> laterReader = fleet().enqueue(A, key, SHARED);

    reader.close();

    assertServedInOrder(writer, laterReader);
  }

  @Test
  default void laterWritersQueueBehindAWaitingReader() {
    String key = freshKey();
    LockHandle writer = fleet().hold(A, key);
    Background<LockHandle> reader = fleet().enqueue(B, key, SHARED);
    fleet().awaitLine(key, 1);
    Background<LockHandle> laterWriter = fleet().enqueue(A, key, EXCLUSIVE);
    fleet().awaitEndOfTurn(A, key);

    writer.close();

    assertServedInOrder(reader, laterWriter);
  }

  @Test
  default void allReadersThatFitEnterTogetherWhenTheWriterLeaves() {
    String key = freshKey();
    LockHandle writer = fleet().hold(A, key);
    List<Background<LockHandle>> fitting =
        Stream.generate(() -> fleet().enqueue(B, key, SHARED.shared(3))).limit(3).toList();
    fleet().awaitLine(key, 3);
    Background<LockHandle> fourth = fleet().enqueue(A, key, SHARED.shared(3));

    writer.close();

    List<LockHandle> readers = fitting.stream().map(Background::result).toList();
    assertThat(readers).allMatch(LockHandle::isHeld);
    assertServedInOrder(fitting.get(0), fourth);
    readers.forEach(LockHandle::close);
  }

  @Test
  default void readerBehindAWriterThatGivesUpJoinsTheOtherReaders() {
    String key = freshKey();
    try (LockHandle reader = fleet().acquire(A, key, SHARED)) {
      Background<LockHandle> writer = fleet().enqueue(B, key, EXCLUSIVE);
      fleet().awaitLine(key, 1);
      Background<LockHandle> laterReader = fleet().enqueue(A, key, SHARED);

      writer.interrupt();

      laterReader.result().close();
      assertThat(reader.isHeld()).isTrue();
    }
  }

  private static void assertServedInOrder(
      Background<LockHandle> first, Background<LockHandle> second) {
    LockHandle lock = first.result();
    assertThat(second.isDone()).as("the later caller was served too").isFalse();
    lock.close();
    second.result().close();
  }
}
