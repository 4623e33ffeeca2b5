package io.snowmint.shop;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** An application with all four data libraries, and nothing of Snowmint's but annotations. */
@SpringBootApplication(proxyBeanMethods = false)
class Shop {}
