<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.snowmint</groupId>
    <artifactId>snowmint-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>snowmint-client</artifactId>
  <description>A client of Snowmint's servers, in pure Java</description>
</project>
