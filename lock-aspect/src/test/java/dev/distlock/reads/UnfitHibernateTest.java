package dev.distlock.reads;

import static dev.distlock.support.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.autoconfigure.FreshReadsAutoConfiguration;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ChildJvm;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Scope;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.TransactionTemplate;

/** Runs an application on a Hibernate from which a method that the checks call has been removed. */
@Tag("matrix")
class UnfitHibernateTest {

  @TempDir Path patch;

  @BeforeEach
  void removeAMethod() throws IOException {
    var writer = new ClassWriter(0);
    var without =
        new ClassVisitor(SpringAsmInfo.ASM_VERSION, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            return name.equals("renderTransformerReadFragment")
                ? null
                : super.visitMethod(access, name, descriptor, signature, exceptions);
          }
        };
    new ClassReader("org.hibernate.sql.Template").accept(without, 0);
    Path folder = Files.createDirectories(patch.resolve("org/hibernate/sql"));
    Files.write(folder.resolve("Template.class"), writer.toByteArray());
  }

  @Test
  void startUpStopsAndNamesTheProperty() {
    assertThat(outcome("true"))
        .contains(
            "do not fit Hibernate",
            "renderTransformerReadFragment",
            "distributed-lock.fresh-reads=false");
  }

  @Test
  void withThePropertyOffTheApplicationLocksAndWrites() {
    assertThat(outcome("false")).endsWith("9 units");
  }

  @Test
  void onAHibernateThatFitsTheSameApplicationStartsWithTheChecksOn() {
    try (LockNode node = LockNode.start(LockNode.LOCAL, Application.class)) {
      assertThat(node.context().isActive()).isTrue();
    }
  }

  private String outcome(String freshReads) {
    String classPath = patch + File.pathSeparator + System.getProperty("java.class.path");
    ChildJvm child = ChildJvm.of(Main.class).classPath(classPath).args(freshReads).start();
    try {
      return child.awaitLine("outcome:", PATIENCE.multipliedBy(3));
    } finally {
      child.kill();
    }
  }

  @EnableTransactionManagement
  @Import({StockService.class, FreshReadsAutoConfiguration.class})
  static class Application {
    @Bean
    JdbcTemplate jdbc() {
      return new JdbcTemplate(new DriverManagerDataSource(Shop.newH2() + ";DB_CLOSE_DELAY=-1"));
    }

    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory(JdbcTemplate jdbc) {
      jdbc.execute("create table Stock (sku varchar(9), units int, note varchar(9))");
      jdbc.execute("insert into Stock values ('kettle', 10, null)");
      var factory = new LocalContainerEntityManagerFactoryBean();
      factory.setDataSource(jdbc.getDataSource());
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setManagedTypes(PersistenceManagedTypes.of(Stock.class.getName()));
      return factory;
    }

    /** As an application with a factory for each tenant has. Nobody must ask for one. */
    @Bean(autowireCandidate = false)
    @Scope("prototype")
    EntityManagerFactory ofTenant(String name) {
      throw new AssertionError(name);
    }

    @Bean
    EntityManager entities(EntityManagerFactory factory) {
      return SharedEntityManagerCreator.createSharedEntityManager(factory);
    }

    @Bean
    PlatformTransactionManager transactionManager(EntityManagerFactory factory) {
      return new JpaTransactionManager(factory);
    }
  }

  public static final class Main {
    private Main() {}

    public static void main(String[] args) {
      var properties =
          Map.of("distributed-lock.store", "local", "distributed-lock.fresh-reads", args[0]);
      try (LockNode node = LockNode.start(properties, Application.class)) {
        new TransactionTemplate(node.bean(PlatformTransactionManager.class))
            .executeWithoutResult(status -> node.bean(StockService.class).take("kettle"));
        int units =
            node.bean(JdbcTemplate.class).queryForObject("select units from Stock", int.class);
        System.out.println("outcome: " + units + " units");
      } catch (IllegalStateException e) {
        System.out.println("outcome: " + e.getMessage());
      }
    }
  }
}
