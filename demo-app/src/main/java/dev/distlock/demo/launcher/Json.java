package dev.distlock.demo.launcher;

import com.fasterxml.jackson.databind.ObjectMapper;

final class Json {

  private static final ObjectMapper MAPPER = new ObjectMapper();

  private Json() {}

  /** Returns one line. */
  static String write(Object value) {
    return MAPPER.valueToTree(value).toString();
  }
}
