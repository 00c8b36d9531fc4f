package dev.distlock.autoconfigure;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.core.annotation.Order;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.data.repository.NoRepositoryBean;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.RepositoryDefinition;
import org.springframework.data.repository.core.support.AbstractRepositoryMetadata;
import org.springframework.data.repository.core.support.RepositoryFactorySupport;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Explains a repository that is missing because this library has brought in Spring Data Redis. With
 * two modules, Spring Data leaves out a repository that does not say which store it is for. It
 * counts the modules on the class path, and has no setting for that, so this cannot be prevented.
 */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class DroppedRepositoryAnalyzer
    extends AbstractFailureAnalyzer<NoSuchBeanDefinitionException> {

  private static final String DATA = "org.springframework.data.";

  /** The modules that come with this library. */
  private static final List<String> OURS = List.of(DATA + "redis.", DATA + "keyvalue.");

  /** The packages of Spring Data whose types say nothing about the store. */
  private static final List<String> NEUTRAL =
      List.of(DATA + "annotation.", DATA + "repository.", DATA + "querydsl.");

  @Override
  protected @Nullable FailureAnalysis analyze(
      Throwable failure, NoSuchBeanDefinitionException cause) {
    Class<?> missing = cause.getBeanType();
    if (missing == null
        || cause instanceof NoUniqueBeanDefinitionException
        || !isRepository(missing)) {
      return null;
    }
    Class<?> entity = AbstractRepositoryMetadata.getMetadata(missing).getDomainType();
    List<String> others = modules().stream().filter(name -> !isIn(OURS, name)).toList();
    // With two other modules, Spring Data was strict before Redis came.
    if (others.size() != 1 || namesItsStore(missing, entity)) {
      return null;
    }
    return new FailureAnalysis(
        ("There is no bean for the repository %s. The library of @DistributedLock brings in Spring"
                + " Data Redis. With more than one of its modules present, Spring Data leaves out a"
                + " repository whose entity has no annotation of its store, and %s has none.")
            .formatted(missing.getName(), entity.getName()),
        "Put %s on %s, and on the entity of each other repository."
            .formatted(annotationFor(others.get(0)), entity.getSimpleName()),
        cause);
  }

  private static boolean isRepository(Class<?> type) {
    return type.isInterface()
        && !type.getName().startsWith(DATA)
        && !type.isAnnotationPresent(NoRepositoryBean.class)
        && (Repository.class.isAssignableFrom(type)
            || type.isAnnotationPresent(RepositoryDefinition.class));
  }

  private static boolean namesItsStore(Class<?> repository, Class<?> entity) {
    Stream<Class<?>> annotations =
        MergedAnnotations.from(entity, SearchStrategy.TYPE_HIERARCHY).stream()
            .map(annotation -> annotation.getType());
    return Stream.concat(annotations, supertypesOf(repository))
        .map(Class::getName)
        .anyMatch(
            name ->
                name.startsWith("jakarta.persistence.")
                    || (name.startsWith(DATA) && !isIn(NEUTRAL, name)));
  }

  private static Stream<Class<?>> supertypesOf(Class<?> type) {
    return Stream.concat(
        Stream.of(type),
        Stream.of(type.getInterfaces()).flatMap(DroppedRepositoryAnalyzer::supertypesOf));
  }

  /** Returns each module's repository factory, from the files in which Spring Data counts them. */
  private static Set<String> modules() {
    Set<String> factories = new TreeSet<>();
    var resources = new PathMatchingResourcePatternResolver(ClassUtils.getDefaultClassLoader());
    try {
      for (Resource file : resources.getResources("classpath*:META-INF/spring.factories")) {
        String listed =
            PropertiesLoaderUtils.loadProperties(file)
                .getProperty(RepositoryFactorySupport.class.getName(), "");
        factories.addAll(List.of(StringUtils.tokenizeToStringArray(listed, ",")));
      }
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
    return factories;
  }

  private static String annotationFor(String factory) {
    if (isIn(List.of(DATA + "jdbc.", DATA + "r2dbc."), factory)) {
      return "@Table (" + DATA + "relational.core.mapping.Table, which needs no name)";
    }
    return factory.startsWith(DATA + "mongodb.")
        ? "@Document"
        : "the annotation that Spring Data has logged for this repository";
  }

  private static boolean isIn(List<String> packages, String className) {
    return packages.stream().anyMatch(className::startsWith);
  }
}
