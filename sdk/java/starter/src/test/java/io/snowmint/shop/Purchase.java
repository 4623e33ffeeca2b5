package io.snowmint.shop;

import io.snowmint.spring.SnowmintId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** The manual's first entity. */
@Entity
public class Purchase {
  @Id
  @SnowmintId("orders")
  public Long id;

  public String item;
}
