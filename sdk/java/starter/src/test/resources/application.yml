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
  namespaces:
    orders:
      public-prefix: ord
    tickets:
      kind: segment
      start: 5000
