package dev.distlock.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.luaj.vm2.Globals;
import org.luaj.vm2.LuaError;
import org.luaj.vm2.LuaString;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Varargs;
import org.luaj.vm2.lib.VarArgFunction;
import org.luaj.vm2.lib.jse.JsePlatform;
import org.springframework.data.redis.core.script.RedisScript;

/** Runs the library's real scripts on a {@link ModelServer}. Bytes travel as Latin-1 text. */
final class LuaRunner {
  private static final Pattern PLACEHOLDER = Pattern.compile("%(\\.0f|d)");

  private final Globals globals = JsePlatform.standardGlobals();
  private final Map<String, LuaValue> compiled = new HashMap<>();
  private final Map<String, String> digests = new HashMap<>();
  private Function<List<String>, Object> commands;

  LuaRunner() {
    LuaTable redis = new LuaTable();
    redis.set("call", function(args -> toLua(commands.apply(words(args)))));
    redis.set("pcall", function(this::callOrReport));
    redis.set("error_reply", function(args -> error(args.arg1())));
    globals.set("redis", redis);
    globals.set("unpack", globals.get("table").get("unpack"));
    // LuaJ's own knows no precision.
    globals.get("string").set("format", function(LuaRunner::format));
  }

  /** Returns the script's digest. */
  String load(String source) {
    String digest = digests.computeIfAbsent(source, text -> RedisScript.of(text).getSha1());
    compiled.computeIfAbsent(digest, unused -> globals.load(source));
    return digest;
  }

  @SuppressWarnings("unchecked")
  List<Object> run(
      String digest,
      List<byte[]> keys,
      List<byte[]> args,
      Function<List<String>, Object> commands) {
    this.commands = commands;
    globals.set(
        "KEYS", LuaValue.listOf(keys.stream().map(LuaValue::valueOf).toArray(LuaValue[]::new)));
    globals.set(
        "ARGV", LuaValue.listOf(args.stream().map(LuaValue::valueOf).toArray(LuaValue[]::new)));
    LuaValue reply = compiled.get(digest).call();
    if (!reply.get("err").isnil()) {
      throw new IllegalStateException(reply.get("err").tojstring());
    }
    return (List<Object>) fromLua(reply);
  }

  private LuaValue callOrReport(Varargs args) {
    try {
      return toLua(commands.apply(words(args)));
    } catch (LuaError denied) {
      return error(LuaValue.valueOf(denied.getMessage()));
    }
  }

  private static LuaValue error(LuaValue text) {
    return LuaValue.tableOf(new LuaValue[] {LuaValue.valueOf("err"), text});
  }

  private static LuaValue format(Varargs args) {
    int[] next = {2};
    return LuaValue.valueOf(
        PLACEHOLDER
            .matcher(args.checkjstring(1))
            .replaceAll(place -> Long.toString(Math.round(args.checkdouble(next[0]++)))));
  }

  private static List<String> words(Varargs args) {
    List<String> words = new ArrayList<>(args.narg());
    for (int i = 1; i <= args.narg(); i++) {
      words.add(new String(bytes(args.checkstring(i)), ISO_8859_1));
    }
    return words;
  }

  private static byte[] bytes(LuaString text) {
    return Arrays.copyOfRange(text.m_bytes, text.m_offset, text.m_offset + text.m_length);
  }

  private static LuaValue toLua(Object reply) {
    if (reply instanceof List<?> list) {
      return LuaValue.listOf(list.stream().map(LuaRunner::toLua).toArray(LuaValue[]::new));
    } else if (reply instanceof Number number) {
      return LuaValue.valueOf(number.doubleValue());
    }
    return reply == null ? LuaValue.FALSE : LuaValue.valueOf(((String) reply).getBytes(ISO_8859_1));
  }

  private static Object fromLua(LuaValue value) {
    if (value.istable()) {
      return IntStream.rangeClosed(1, value.length()).mapToObj(i -> fromLua(value.get(i))).toList();
    }
    return value.type() == LuaValue.TNUMBER ? (Object) value.tolong() : bytes(value.checkstring());
  }

  private static LuaValue function(Function<Varargs, LuaValue> body) {
    return new VarArgFunction() {
      @Override
      public Varargs invoke(Varargs args) {
        return body.apply(args);
      }
    };
  }
}
