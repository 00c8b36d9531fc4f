package dev.distlock.internal.reads;

import dev.distlock.internal.call.TakenKey;
import org.apache.ibatis.session.SqlSession;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionHolder;

/** MyBatis, which answers a repeated query from memory for the length of a transaction. */
public final class MyBatisLibrary implements DataLibrary {

  @Override
  public @Nullable DataSession sessionIn(Object resource) {
    return resource instanceof SqlSessionHolder holder ? new Session(holder.getSqlSession()) : null;
  }

  private record Session(SqlSession session) implements DataSession {
    @Override
    public void distrustEarlierReads(TakenKey key) {
      session.clearCache();
    }
  }
}
