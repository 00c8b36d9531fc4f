package dev.distlock.internal.reads;

import org.mybatis.spring.SqlSessionHolder;

/** The query results that MyBatis keeps for the length of a transaction. */
public final class MyBatisCache implements SessionCache {

  @Override
  public void keyAcquired(Object resource, LockedReads reads) {
    if (resource instanceof SqlSessionHolder holder) {
      holder.getSqlSession().clearCache();
    }
  }
}
