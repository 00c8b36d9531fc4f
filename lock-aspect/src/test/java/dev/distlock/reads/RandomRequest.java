package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockOptions;
import dev.distlock.reads.Archive.Cover;
import dev.distlock.reads.Archive.Folder;
import dev.distlock.reads.Archive.Label;
import dev.distlock.reads.Archive.Price;
import dev.distlock.reads.Archive.Secret;
import dev.distlock.reads.Archive.Sheet;
import dev.distlock.reads.Archive.Stamp;
import jakarta.persistence.EntityManager;
import jakarta.persistence.OptimisticLockException;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.springframework.dao.OptimisticLockingFailureException;

/** One web request of random JPA steps and locks, beside which another request may write. */
final class RandomRequest {

  private final Shop shop;
  private final EntityManager entities;
  private final Random random;
  private final LockOptions options;
  private final List<String> seen = new ArrayList<>();
  private final List<Folder> folders = new ArrayList<>();
  private final List<Sheet> sheets = new ArrayList<>();
  private final List<Label> labels = new ArrayList<>();
  private final boolean hasRival;
  private int names;

  private RandomRequest(Shop shop, long seed, boolean freshReads) {
    hasRival = seed % 2 == 1;
    this.shop = shop;
    entities = shop.entities;
    random = new Random(seed);
    options = LockOptions.defaults().withFreshReads(freshReads);
  }

  /**
   * Runs each request with the checks on and off. Repeat one with -Dreads.seed=N, or run more with
   * -Dreads.requests=N.
   */
  static void compareOnAndOff(Shop shop) {
    long first = Long.getLong("reads.seed", 0);
    long requests = Long.getLong("reads.requests", 60);
    int refused = 0;
    for (long seed = first; seed < first + requests; seed++) {
      List<String> off = new RandomRequest(shop, seed, false).run();
      var on = new RandomRequest(shop, seed, true);
      try {
        assertThat(on.run()).as("seed %d", seed).isEqualTo(off);
      } catch (OptimisticLockingFailureException | OptimisticLockException e) {
        refused++;
        assertThat(on.hasRival).as("seed %d has a rival", seed).isTrue();
        assertThat(e).as("seed %d", seed).hasMessageContaining("Folder.visits");
        assertThat(on.seen).as("seed %d", seed).isEqualTo(off.subList(0, on.seen.size()));
      }
    }
    if (requests >= 60) {
      assertThat((long) refused)
          .as("refused, of those with a rival")
          .isBetween(1L, requests / 2 - 1);
    }
  }

  /** Returns the objects after each lock, and then the rows. */
  private List<String> run() {
    shop.inTransaction(
        () -> {
          for (int i = 0; i < 3; i++) {
            newFolder();
            newLabel();
            newSheet(true);
          }
        });
    shop.inView(
        () -> {
          loadAgain();
          for (int transaction = 0; transaction < 3; transaction++) {
            shop.inTransaction(
                () -> {
                  for (int i = 0; i < 8; i++) {
                    step();
                  }
                });
            if (hasRival) {
              shop.elsewhere("update folder set visits = visits + 5 where id = ?", any(folders).id);
            }
            lock();
          }
        });
    folders.forEach(
        each ->
            addRow(
                "select shredded, visits, fee, weight, shelf, touched, due, author, title, email, cents from folder where id = ?",
                each.id));
    folders.forEach(
        each ->
            addRow(
                "select count(*), sum(postage) from folder_stamps where folder_id = ?", each.id));
    folders.forEach(
        each -> addRow("select count(*) from folder_labels where folders_id = ?", each.id));
    folders.forEach(
        each ->
            addRow(
                "select name, pages, status from sheet where folder_id = ? order by name",
                each.id));
    return seen;
  }

  private void addRow(String sql, Long id) {
    seen.add(shop.jdbc.queryForList(sql, id).toString());
  }

  private void loadAgain() {
    if (random.nextInt(4) == 0) {
      entities.unwrap(Session.class).enableFilter("long");
    }
    String partly =
        "from Folder f left join fetch f.sheets s where f.id = :id and (s is null or s.pages > 0)";
    folders.replaceAll(
        old -> {
          if (random.nextBoolean()) {
            entities.createQuery(partly, Folder.class).setParameter("id", old.id).getResultList();
          }
          return entities.find(Folder.class, old.id);
        });
    sheets.replaceAll(old -> entities.find(Sheet.class, old.id));
    labels.replaceAll(old -> entities.find(Label.class, old.id));
  }

  private void step() {
    Folder folder = any(folders);
    List<Runnable> steps =
        List.of(
            this::lock,
            this::lock,
            this::lock,
            entities::flush,
            entities::flush,
            this::newFolder,
            this::newLabel,
            () -> newSheet(random.nextBoolean()),
            () -> fill(folder),
            () -> fill(folder),
            () -> folder.visits++,
            () -> folder.visits--,
            () -> any(sheets).pages++,
            () -> folder.shredded = random.nextInt(3) == 0,
            () -> folder.price = any(folders).price,
            () -> folder.stamps.add(new Stamp(time(), decimal())),
            () -> folder.labels.add(any(labels)),
            () -> folder.labels.remove(any(labels)),
            () -> any(labels).aliases.add(name()),
            () -> any(sheets).folder = folder,
            () -> any(sheets).status = name(),
            this::removeSheet,
            () -> newCover(folder),
            () -> Hibernate.initialize(folder.sheets),
            () -> Hibernate.initialize(folder.stamps),
            () -> Hibernate.initialize(any(labels).folders));
    any(steps).run();
  }

  private void lock() {
    shop.locks.acquire(List.of(UUID.randomUUID().toString()), options).close();
    for (Folder f : folders) {
      seen.add(
          Arrays.asList(
                  f.name,
                  f.shredded,
                  f.visits,
                  f.fee,
                  (float) f.weight,
                  f.shelf,
                  f.touched,
                  f.due,
                  f.author,
                  f.title,
                  f.secret.text,
                  f.email,
                  f.settings.values,
                  f.price.cents(),
                  f.sheetCount,
                  f.doubled,
                  f.loads,
                  f.cover == null,
                  entities.contains(f),
                  show(f.sheets, sheet -> sheet.name),
                  show(f.stamps, Stamp::toString),
                  show(f.labels, label -> label.name))
              .toString());
    }
    sheets.forEach(s -> seen.add(s.name + " " + s.status + " " + (s.folderId == null)));
    labels.forEach(
        l ->
            seen.add(
                l.name
                    + " "
                    + l.version
                    + show(l.aliases, alias -> alias)
                    + show(l.folders, folder -> folder.name)));
  }

  private static <T> String show(Collection<T> elements, Function<T, String> name) {
    return Hibernate.isInitialized(elements)
        ? elements.stream().map(name).sorted().toList().toString()
        : "lazy";
  }

  private void newFolder() {
    var folder = new Folder();
    folder.name = name();
    fill(folder);
    entities.persist(folder);
    folders.add(folder);
  }

  private void fill(Folder folder) {
    folder.fee = decimal();
    folder.weight = random.nextDouble();
    folder.shelf = name();
    folder.touched = time();
    folder.due = time().atOffset(ZoneOffset.ofHours(9));
    folder.author = name();
    folder.title = name();
    folder.secret = Secret.of(name());
    folder.email = "Kim@" + name();
    folder.settings.values.put("z".repeat(1 + random.nextInt(9)), 1L);
    folder.price = random.nextBoolean() ? Price.FREE : Price.of(random.nextInt(100));
  }

  private void newSheet(boolean onBothSides) {
    var sheet = new Sheet();
    sheet.name = name();
    sheet.pages = random.nextInt(3);
    sheet.folder = any(folders);
    entities.persist(sheet);
    sheets.add(sheet);
    if (onBothSides) {
      sheet.folder.sheets.add(sheet);
    }
  }

  private void newLabel() {
    var label = new Label();
    label.name = name();
    entities.persist(label);
    labels.add(label);
  }

  private void newCover(Folder folder) {
    if (!folder.name.endsWith("covered")) {
      folder.name += " covered";
      var cover = new Cover();
      cover.folder = folder;
      entities.persist(cover);
    }
  }

  private void removeSheet() {
    if (sheets.size() > 1) {
      Sheet sheet = sheets.remove(random.nextInt(sheets.size()));
      folders.forEach(folder -> folder.sheets.remove(sheet));
      entities.remove(sheet);
    }
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String name() {
    return "n" + names++;
  }

  private BigDecimal decimal() {
    return BigDecimal.valueOf(random.nextInt(1_000_000), 4);
  }

  private LocalDateTime time() {
    return LocalDateTime.of(2026, 3, 2, 8, 0).plusNanos(random.nextLong(100_000_000_000L));
  }
}
