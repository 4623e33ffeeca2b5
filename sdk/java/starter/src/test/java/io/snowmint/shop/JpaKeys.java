package io.snowmint.shop;

import io.snowmint.spring.SnowmintId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.MappedSuperclass;

/** Entities with the other types of key. */
final class JpaKeys {
  private JpaKeys() {}

  @MappedSuperclass
  static class Row<K> {
    @Id
    @SnowmintId("orders")
    K id;
  }

  @Entity(name = "coupon")
  static class Coupon extends Row<String> {}

  @Entity(name = "seat")
  static class Seat {
    private Integer id;

    @Id
    @SnowmintId("tickets")
    Integer getId() {
      return id;
    }

    void setId(Integer id) {
      this.id = id;
    }
  }

  @Entity(name = "parcel")
  static class Parcel {
    @Id
    @SnowmintId("orders")
    long id;
  }
}
