package io.snowmint.shop;

import io.snowmint.spring.SnowmintId;
import java.util.Set;
import org.springframework.data.annotation.Id;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.ListCrudRepository;

interface Carts extends ListCrudRepository<Carts.Cart, Long> {
  @Table
  record Cart(@Id @SnowmintId("orders") Long id, Set<CartLine> lines) {}

  record CartLine(@Id @SnowmintId("tickets") long id, String item) {}
}
