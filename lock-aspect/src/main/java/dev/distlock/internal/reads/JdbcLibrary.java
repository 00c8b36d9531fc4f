package dev.distlock.internal.reads;

import java.sql.Connection;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.SimpleConnectionHandle;

/** Plain JDBC, which remembers nothing but has a connection. */
public final class JdbcLibrary implements DataLibrary {

  /**
   * Any other kind of handle may obtain its connection when asked, before a routing data source
   * knows the tenant.
   */
  @Override
  public @Nullable DataSession sessionIn(Object resource) {
    return resource instanceof ConnectionHolder holder
            && holder.getConnectionHandle() instanceof SimpleConnectionHandle handle
        ? new Session(handle.getConnection())
        : null;
  }

  private record Session(Connection connection) implements DataSession {}
}
