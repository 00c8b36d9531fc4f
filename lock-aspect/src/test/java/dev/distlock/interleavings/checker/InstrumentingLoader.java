package dev.distlock.interleavings.checker;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassWriter;

/** Loads its own copy of the library and of the races, with {@link SwitchPoints} added. */
final class InstrumentingLoader extends ClassLoader {

  /** Each of its methods is one step. Switches inside a test's clock would only use up the time. */
  private static final String TEST_CLOCK = "dev.distlock.internal.engine.ManualClock";

  InstrumentingLoader() {
    super(InstrumentingLoader.class.getClassLoader());
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.startsWith("dev.distlock.") || name.startsWith(getClass().getPackageName())) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    byte[] bytes = read(name);
    if (!name.startsWith(TEST_CLOCK)) {
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
      new ClassReader(bytes).accept(new SwitchPoints(writer), ClassReader.EXPAND_FRAMES);
      bytes = writer.toByteArray();
    }
    return defineClass(name, bytes, 0, bytes.length);
  }

  private byte[] read(String name) throws ClassNotFoundException {
    try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
      if (in == null) {
        throw new ClassNotFoundException(name);
      }
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
