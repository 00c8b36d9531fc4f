package dev.distlock.internal.redis.client;

import dev.distlock.internal.Text;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Where a factory's settings say that the data is. It holds no credentials, and so can be logged.
 *
 * @param servers the one server, the sentinels, or some nodes of the cluster
 * @param primaryName what the sentinels call the primary; otherwise empty
 */
public record Location(
    Deployment.Kind kind, List<String> servers, String primaryName, int database) {

  /** The user and password of a URL that has been given in place of a host. */
  private static final Pattern LOGIN = Pattern.compile("\\S+@");

  public Location {
    servers = servers.stream().sorted().toList();
  }

  /** Takes what {@link Address#CONFIGURED} stands for, which only a plain address needs. */
  static Location of(Deployment deployment, String configured, int database) {
    List<String> seeds = deployment.seeds().stream().map(Address::toString).toList();
    return deployment.kind() == Deployment.Kind.ADDRESS
        ? new Location(deployment.kind(), List.of(configured), "", database)
        : new Location(deployment.kind(), seeds, deployment.primaryName(), database);
  }

  /** Makes a text that names servers safe to log. */
  public static String withoutLogin(String text) {
    return LOGIN.matcher(text).replaceAll("...@");
  }

  @Override
  public String toString() {
    String list = withoutLogin(String.join(", ", servers));
    String where =
        switch (kind) {
          case ADDRESS -> list;
          case SENTINEL -> "the primary " + Text.quote(primaryName) + " of the sentinels " + list;
          case CLUSTER -> "the cluster of " + list;
        };
    return database == 0 ? where : where + " (database " + database + ")";
  }
}
