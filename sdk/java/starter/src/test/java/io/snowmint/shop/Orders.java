package io.snowmint.shop;

import io.snowmint.api.IdSource;
import io.snowmint.spring.PublicId;
import io.snowmint.spring.StringId;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Orders {
  final CountDownLatch hasSlowRequest = new CountDownLatch(1);
  final CountDownLatch mayAnswer = new CountDownLatch(1);

  private final ObjectProvider<IdSource> ids;

  Orders(ObjectProvider<IdSource> ids) {
    this.ids = ids;
  }

  @GetMapping("/orders/{id}")
  View one(@PathVariable @PublicId("orders") long id) {
    return new View(id, id, List.of(id));
  }

  @GetMapping("/orders")
  String some(@RequestParam @PublicId("orders") List<Long> id,
      @RequestParam @PublicId("orders") Optional<Long> after) {
    return id + " " + after.orElse(null);
  }

  @GetMapping("/search")
  String search(Search form) {
    return String.valueOf(form.id());
  }

  @PostMapping("/orders")
  String read(@RequestBody View view) {
    return view.id() + " " + view.customer() + " " + view.related();
  }

  @GetMapping("/slow")
  String slow() throws InterruptedException {
    hasSlowRequest.countDown();
    mayAnswer.await();
    return Long.toString(ids.getObject().generator("tickets").nextId());
  }

  record View(@PublicId("orders") long id, @StringId Long customer,
      @PublicId("orders") List<Long> related) {}

  record Search(@PublicId("orders") Long id) {}
}
