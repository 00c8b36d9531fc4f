import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisDeployment;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SentinelRedis;
import java.util.ArrayList;
import java.util.List;

/** {@code WithRedis TOPOLOGY COMMAND...} starts Redis and adds its settings to the command. */
public final class WithRedis {

  public static void main(String[] args) throws Exception {
    List<String> command = new ArrayList<>(List.of(args).subList(1, args.length));
    int status;
    try (RedisDeployment redis = start(args[0])) {
      redis.springProperties().forEach((name, value) -> command.add("--" + name + "=" + value));
      status = new ProcessBuilder(command).inheritIO().start().waitFor();
    }
    System.exit(status);
  }

  private static RedisDeployment start(String topology) {
    return switch (topology) {
      case "standalone" -> RedisServer.start();
      case "sentinel" -> SentinelRedis.start();
      case "cluster" -> ClusterRedis.start();
      default -> throw new IllegalArgumentException("Write standalone, sentinel or cluster");
    };
  }
}
