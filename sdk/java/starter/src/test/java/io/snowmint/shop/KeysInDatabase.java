package io.snowmint.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.snowmint.Mint;
import io.snowmint.api.Decoded;
import io.snowmint.api.IdSource;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.jdbc.core.JdbcAggregateTemplate;
import org.springframework.jdbc.core.JdbcTemplate;

/** Inserts through each data library, in an application whose database is also the store. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class KeysInDatabase {
  private final String variable;
  private final String database = "shop_" + UUID.randomUUID().toString().replace("-", "");
  private ConfigurableApplicationContext shop;

  KeysInDatabase(String variable) {
    this.variable = variable;
  }

  /** Returns the properties that lead the application to a database. */
  abstract List<String> properties(String url, String database);

  /** Here rather than before all, so that each test is reported as skipped. */
  @BeforeEach
  void start() throws SQLException {
    if (shop == null) {
      String url = Databases.create(variable, database);
      shop = new SpringApplicationBuilder(Shop.class, Farewell.class).web(WebApplicationType.NONE)
          .properties("spring.sql.init.mode=always", "spring.datasource.hikari.maximum-pool-size=2")
          .properties(properties(url, database).toArray(String[]::new)).run();
    }
  }

  @AfterAll
  void sourceOutlivesBeansThatInsertAsTheyStop() throws SQLException {
    if (shop != null) {
      Farewell farewell = bean(Farewell.class);
      shop.close();
      Databases.drop(variable, database);
      assertThat(farewell.keys).hasSize(3).doesNotContainNull();
    }
  }

  @Test
  void storeIsInTheApplicationsOwnSchema() {
    assertThat(column("SELECT COUNT(*) FROM snowmint_records").get(0)).isPositive();
    assertThat(bean(Mint.class).health().storeAddress()).contains(database);
  }

  @Test
  void jpaInsertsAreStillBatched() {
    Statistics statistics =
        bean(EntityManagerFactory.class).unwrap(SessionFactory.class).getStatistics();
    statistics.clear();
    List<Purchase> saved = bean(Purchases.class).saveAll(many(200, Purchase::new));
    assertThat(statistics.getEntityInsertCount()).isEqualTo(200);
    assertThat(statistics.getPrepareStatementCount()).isBetween(1L, 4L);
    assertKeys("orders", "purchase", saved.stream().map(it -> it.id).toList());
  }

  @Test
  void jpaFillsEachTypeOfKey() {
    JpaKeys.Coupon coupon = new JpaKeys.Coupon();
    JpaKeys.Seat seat = new JpaKeys.Seat();
    JpaKeys.Parcel parcel = new JpaKeys.Parcel();
    List<JpaKeys.Parcel> merged = new ArrayList<>();
    inTransaction(entities -> {
      List.of(coupon, seat, parcel).forEach(entities::persist);
      merged.addAll(many(2, () -> entities.merge(new JpaKeys.Parcel())));
    });
    assertKeys("orders", "coupon", List.of(Long.valueOf(coupon.id)));
    assertKeys("orders", "parcel", List.of(parcel.id, merged.get(0).id, merged.get(1).id));
    assertKeys("tickets", "seat", List.of((long) seat.getId()));
  }

  @Test
  void jpaLeavesKeysThatAreSet() {
    List<Purchase> given = many(2, Purchase::new);
    given.get(0).id = 41L;
    given.get(1).id = 42L;
    inTransaction(entities -> entities.persist(given.get(0)));
    bean(Purchases.class).save(given.get(1));
    given.get(1).item = "changed";
    bean(Purchases.class).save(given.get(1));
    assertThat(column("SELECT id FROM purchase WHERE id < 99")).containsOnly(41L, 42L);
    assertThat(column("SELECT id FROM purchase WHERE item = 'changed'")).containsExactly(42L);
  }

  @Test
  void mybatisPlusAssignsFromTheDefaultOrTheEntitysNamespace() {
    List<Visits.Visit> visits = many(30, Visits.Visit::new);
    bean(Visits.class).insert(visits.get(0));
    bean(Visits.class).insert(visits.subList(1, 30));
    assertKeys("default", "visit", visits.stream().map(it -> it.id).toList());

    List<Tickets.Ticket> tickets = many(30, Tickets.Ticket::new);
    bean(Tickets.class).insert(tickets.get(0));
    bean(Tickets.class).insert(tickets.subList(1, 30));
    assertKeys("tickets", "ticket", tickets.stream().map(it -> it.id).toList());
  }

  @Test
  void mybatisFillsOneRowListsAndBatches() {
    List<Notes.Note> notes = many(40, Notes.Note::new);
    Notes.Note draft = new Notes.Note();
    bean(Notes.class).add(notes.get(0));
    bean(Notes.class).addAll(notes.subList(1, 10));
    bean(Notes.class).addNotesOf(new Notes.Pad(notes.subList(10, 20), List.of(draft)));
    try (SqlSession session = bean(SqlSessionFactory.class).openSession(ExecutorType.BATCH)) {
      notes.subList(20, 40).forEach(session.getMapper(Notes.class)::add);
      assertThat(session.flushStatements().get(0).getUpdateCounts()).hasSize(20);
    }
    assertKeys("orders", "note", notes.stream().map(it -> it.id).toList());
    assertThat(draft.id).isNull();
  }

  @Test
  void mybatisRefusesKeysThatTheStatementWouldReplace() {
    assertThatThrownBy(() -> bean(Notes.class).addWithSelectedKey(new Notes.Note()))
        .rootCause().hasMessageContainingAll("Note.id", "addWithSelectedKey", "selectKey");
  }

  @Test
  void dataJdbcFillsWholeAggregates() {
    Supplier<Carts.Cart> cart = () ->
        new Carts.Cart(null, Set.of(new Carts.CartLine(0, "tea"), new Carts.CartLine(0, "jam")));
    List<Carts.Cart> saved = new ArrayList<>(bean(Carts.class).saveAll(many(20, cart)));
    Carts.Cart one = bean(Carts.class).save(cart.get());
    Set<Carts.CartLine> more = new HashSet<>(one.lines());
    more.add(new Carts.CartLine(0, "rye"));
    saved.add(bean(Carts.class).save(new Carts.Cart(one.id(), more)));

    assertThat(bean(Carts.class).findById(one.id()).orElseThrow().lines())
        .hasSize(3).containsAll(one.lines());
    assertKeys("orders", "cart", saved.stream().map(Carts.Cart::id).toList());
    assertKeys("tickets", "cart_line",
        saved.stream().flatMap(it -> it.lines().stream()).map(Carts.CartLine::id).toList());
  }

  @Test
  void mybatisAndDataJdbcLeaveKeysThatAreSet() {
    Visits.Visit visit = new Visits.Visit();
    visit.id = 43L;
    bean(Visits.class).insert(visit);
    Notes.Note note = new Notes.Note();
    note.id = 44L;
    bean(Notes.class).addAll(List.of(note));
    bean(JdbcAggregateTemplate.class).insert(new Carts.Cart(45L, Set.of()));
    assertThat(column("SELECT id FROM visit UNION SELECT id FROM note UNION SELECT id FROM cart"))
        .contains(43L, 44L, 45L);
  }

  /** Asserts that keys are in a table, and are a namespace's. */
  private void assertKeys(String namespace, String table, List<Long> keys) {
    assertThat(column("SELECT id FROM " + table)).containsAll(keys);
    IdSource ids = bean(IdSource.class);
    long next = ids.generator(namespace).nextId();
    assertThat(keys).doesNotHaveDuplicates().allMatch(key -> key >= 5000 && key < next);
    if (!namespace.equals("tickets")) {
      Decoded latest = ids.decode(namespace, next);
      assertThat(keys).map(key -> ids.decode(namespace, key)).allSatisfy(key -> {
        assertThat(key.time()).isAfter(latest.time().minus(Duration.ofHours(1)));
        assertThat(key.fields().get("worker")).isEqualTo(latest.fields().get("worker"));
      });
    }
  }

  private void inTransaction(Consumer<EntityManager> work) {
    try (EntityManager entities = bean(EntityManagerFactory.class).createEntityManager()) {
      entities.getTransaction().begin();
      work.accept(entities);
      entities.getTransaction().commit();
    }
  }

  private List<Long> column(String sql) {
    return bean(JdbcTemplate.class).queryForList(sql, Long.class);
  }

  private <T> T bean(Class<T> type) {
    return shop.getBean(type);
  }

  private static <T> List<T> many(int count, Supplier<T> make) {
    return Stream.generate(make).limit(count).toList();
  }

  /** It is made before the source, and does not depend on it. */
  static class Farewell implements DisposableBean {
    final List<Long> keys = new ArrayList<>();

    @Autowired
    private Purchases purchases;
    @Autowired
    private Visits visits;
    @Autowired
    private Carts carts;

    @Override
    public void destroy() {
      keys.add(purchases.save(new Purchase()).id);
      Visits.Visit visit = new Visits.Visit();
      visits.insert(visit);
      keys.add(visit.id);
      keys.add(carts.save(new Carts.Cart(null, Set.of())).id());
    }
  }
}
