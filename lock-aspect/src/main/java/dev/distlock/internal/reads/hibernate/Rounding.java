package dev.distlock.internal.reads.hibernate;

import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Calendar;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.type.descriptor.java.TemporalJavaType;
import org.jspecify.annotations.Nullable;

/**
 * What a column does to a value. Its precision is read off the stored value, since the mapping
 * often does not match the schema.
 */
record Rounding(SessionImplementor session) {

  /**
   * Returns whether the stored value is the first one.
   *
   * @param written false if the first was read from the column too, and so must match exactly
   */
  boolean same(@Nullable Object value, @Nullable Object stored, boolean written) {
    if (Objects.deepEquals(value, stored) || isSameFloat(value, stored, written)) {
      return true;
    }
    if (!written || value == null || stored == null) {
      return false;
    }
    if (value instanceof String text && stored instanceof String padded) {
      return text.stripTrailing().equals(padded.stripTrailing());
    }
    if (value instanceof Object[] left && stored instanceof Object[] right) {
      return left.length == right.length
          && IntStream.range(0, left.length).allMatch(i -> same(left[i], right[i], true));
    }
    if (value instanceof List<?> left && stored instanceof List<?> right) {
      return same(left.toArray(), right.toArray(), true);
    }
    BigDecimal exact = digits(value);
    BigDecimal rounded = digits(stored);
    return exact != null
        && rounded != null
        && exact.subtract(rounded).abs().compareTo(rounded.ulp()) < 0;
  }

  /** A FLOAT column rounds a double, and PostgreSQL's driver reads it back in one of two ways. */
  private static boolean isSameFloat(
      @Nullable Object value, @Nullable Object stored, boolean written) {
    return value instanceof Double a
        && stored instanceof Double b
        && a % 1 != 0
        && a.floatValue() == b.floatValue()
        && isFloat(b)
        && (written || isFloat(a));
  }

  private static boolean isFloat(double value) {
    return value == (float) value || value == Double.parseDouble(Float.toString((float) value));
  }

  /** Returns a number or a time with as few decimals as its column may have. */
  private @Nullable BigDecimal digits(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    }
    if ((value instanceof Double || value instanceof Float)
        && Double.isFinite(((Number) value).doubleValue())) {
      return atLeast(2, new BigDecimal(value.toString()));
    }
    if (value instanceof Duration time) {
      BigDecimal fraction = BigDecimal.valueOf(time.getNano(), 9);
      return atLeast(0, fraction.add(BigDecimal.valueOf(time.getSeconds())));
    }
    // Most columns keep a time, but not its zone.
    if (value instanceof TemporalAccessor time && time.isSupported(ChronoField.INSTANT_SECONDS)) {
      return digits(Duration.between(Instant.EPOCH, Instant.from(time)));
    }
    // Any other kind of time is taken as Hibernate would send it to the driver.
    Class<?> kind = value instanceof Calendar ? Calendar.class : value.getClass();
    var type = session.getTypeConfiguration().getJavaTypeRegistry().findDescriptor(kind);
    return type instanceof TemporalJavaType
        ? digits(type.unwrap(value, Timestamp.class, session).toInstant())
        : null;
  }

  private static BigDecimal atLeast(int decimals, BigDecimal number) {
    return number.setScale(Math.max(decimals, number.stripTrailingZeros().scale()));
  }
}
