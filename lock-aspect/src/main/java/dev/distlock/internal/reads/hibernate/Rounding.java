package dev.distlock.internal.reads.hibernate;

import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Calendar;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a column does to a value. Its precision is read off the stored value, since the mapping
 * often does not match the schema.
 */
final class Rounding {

  private Rounding() {}

  /**
   * Returns whether the stored value is the first one.
   *
   * @param written false if the first was read from the column too, and so must match exactly
   */
  static boolean same(@Nullable Object value, @Nullable Object stored, boolean written) {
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
  private static @Nullable BigDecimal digits(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    }
    if ((value instanceof Double || value instanceof Float)
        && Double.isFinite(((Number) value).doubleValue())) {
      return atLeast(2, new BigDecimal(value.toString()));
    }
    Duration time = sinceOrigin(value);
    return time == null
        ? null
        : atLeast(
            0, BigDecimal.valueOf(time.getNano(), 9).add(BigDecimal.valueOf(time.getSeconds())));
  }

  private static BigDecimal atLeast(int decimals, BigDecimal number) {
    return number.setScale(Math.max(decimals, number.stripTrailingZeros().scale()));
  }

  /** Most columns keep a time, but not its zone. */
  @SuppressWarnings("JavaUtilDate") // An entity may hold one, and java.sql.Date has no instant.
  private static @Nullable Duration sinceOrigin(Object value) {
    if (value instanceof Timestamp time) {
      return sinceOrigin(time.toInstant());
    } else if (value instanceof Date date) {
      return Duration.ofMillis(date.getTime());
    } else if (value instanceof Calendar calendar) {
      return Duration.ofMillis(calendar.getTimeInMillis());
    } else if (value instanceof LocalDateTime time) {
      return sinceOrigin(time.toInstant(ZoneOffset.UTC));
    } else if (value instanceof OffsetTime time) {
      return sinceOrigin(time.withOffsetSameInstant(ZoneOffset.UTC).toLocalTime());
    } else if (value instanceof LocalTime time) {
      return Duration.ofNanos(time.toNanoOfDay());
    } else if (value instanceof TemporalAccessor time
        && time.isSupported(ChronoField.INSTANT_SECONDS)) {
      return Duration.between(Instant.EPOCH, Instant.from(time));
    }
    return value instanceof Duration duration ? duration : null;
  }
}
