package dev.distlock.internal.reads.hibernate;

import dev.distlock.internal.call.TakenKey;
import dev.distlock.internal.reads.DataLibrary;
import dev.distlock.internal.reads.DataSession;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.util.List;
import java.util.stream.Stream;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;

/** Hibernate, whose persistence context answers a query with the entities that it already has. */
public final class HibernateLibrary implements DataLibrary, SmartInitializingSingleton {

  private final ConfigurableListableBeanFactory beans;
  private final boolean onByDefault;

  /** Unless the checks are on by default, Hibernate is left alone until a handle asks for them. */
  public HibernateLibrary(ConfigurableListableBeanFactory beans, boolean onByDefault) {
    this.beans = beans;
    this.onByDefault = onByDefault;
  }

  /** Installs the checks now, so that a Hibernate that they do not fit stops start-up. */
  @Override
  public void afterSingletonsInstantiated() {
    if (!onByDefault) {
      return;
    }
    // Only those that exist. A lazy or prototype factory gets the checks at its first locked call.
    for (Object bean : existingFactories(beans)) {
      Object own =
          bean instanceof EntityManagerFactoryInfo info
              ? info.getNativeEntityManagerFactory()
              : bean;
      if (own instanceof SessionFactoryImplementor factory) {
        HibernateFit.require();
        UpdateCheck.of(factory);
      }
    }
  }

  private static List<Object> existingFactories(ConfigurableListableBeanFactory beans) {
    return Stream.of(beans.getBeanNamesForType(EntityManagerFactory.class, false, false))
        .filter(beans::containsSingleton)
        .map(beans::getBean)
        .toList();
  }

  @Override
  public @Nullable DataSession sessionIn(Object resource) {
    EntityManager entities = resource instanceof EntityManagerHolder holder ? of(holder) : null;
    if (entities != null
        && entities.isOpen()
        && entities.getDelegate() instanceof SessionImplementor session) {
      HibernateFit.require();
      return new Session(session);
    }
    return null;
  }

  /** From Spring 7.1 a holder may have only a stateless session, and has no other way to say so. */
  private static @Nullable EntityManager of(EntityManagerHolder holder) {
    try {
      return holder.getEntityManager();
    } catch (IllegalStateException hasNone) {
      return null;
    }
  }

  private record Session(SessionImplementor session) implements DataSession {

    @Override
    public @Nullable Connection connection() {
      var link = session.getJdbcCoordinator().getLogicalConnection();
      return link.isPhysicallyConnected() ? link.getPhysicalConnection() : null;
    }

    @Override
    public boolean isInTransaction() {
      return session.isTransactionInProgress();
    }

    @Override
    public void distrustEarlierReads(TakenKey key) {
      UpdateCheck.of(session.getFactory()).marks().markLoaded(session, key);
    }

    @Override
    public void distrustLaterReads(TakenKey key) {
      UpdateCheck.of(session.getFactory()).marks().markAll(session, key);
    }
  }
}
