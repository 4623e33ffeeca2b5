spring:
  main.banner-mode: "off"
  jpa:
    open-in-view: false
    hibernate.ddl-auto: none
    properties.hibernate:
      jdbc.batch_size: 50
      generate_statistics: true
mybatis-plus.global-config.banner: false
snowmint:
  # So that a busy machine fails no call.
  settings:
    max-wait: 1m
    store-timeout: 30s
  namespaces:
    orders:
      public-prefix: ord
    tickets:
      kind: segment
      start: 5000
