package dev.distlock.internal.reads;

import java.util.function.BooleanSupplier;
import org.mybatis.spring.SqlSessionHolder;

/** The query results that MyBatis keeps for the length of a transaction. */
public final class MyBatisCache implements SessionCache {

  @Override
  public void refresh(Object resource, String key) {
    clear(resource);
  }

  /** An empty cache sends every read to the database. */
  @Override
  public BooleanSupplier watch(Object resource) {
    clear(resource);
    return () -> false;
  }

  private static void clear(Object resource) {
    if (resource instanceof SqlSessionHolder holder) {
      holder.getSqlSession().clearCache();
    }
  }
}
