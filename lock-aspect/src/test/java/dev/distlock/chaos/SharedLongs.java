package dev.distlock.chaos;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.SPARSE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * Atomic numbers that processes share through a memory-mapped file. A write survives its writer
 * being killed, and takes no lock, so a paused process stops nobody.
 */
final class SharedLongs {

  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final ByteBuffer bytes;

  SharedLongs(Path file, int length) throws IOException {
    try (FileChannel channel = FileChannel.open(file, CREATE, SPARSE, READ, WRITE)) {
      bytes = channel.map(FileChannel.MapMode.READ_WRITE, 0, (long) length * Long.BYTES);
    }
  }

  long get(int index) {
    return (long) LONGS.getVolatile(bytes, index * Long.BYTES);
  }

  void set(int index, long value) {
    LONGS.setVolatile(bytes, index * Long.BYTES, value);
  }

  long increment(int index) {
    return (long) LONGS.getAndAdd(bytes, index * Long.BYTES, 1L) + 1;
  }

  boolean compareAndSet(int index, long expected, long value) {
    return LONGS.compareAndSet(bytes, index * Long.BYTES, expected, value);
  }
}
