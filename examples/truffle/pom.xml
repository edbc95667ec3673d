<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>example</groupId>
    <artifactId>examples</artifactId>
    <version>1</version>
  </parent>
  <artifactId>truffle</artifactId>

  <dependencies>
    <!-- The large guest program: a JavaScript parser. -->
    <dependency>
      <groupId>org.webjars.npm</groupId>
      <artifactId>acorn</artifactId>
      <version>8.11.3</version>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Truffle 25.0 on a stock JDK 25, with the Graal compiler as a module. -->
    <profile>
      <id>truffle-25</id>
      <activation>
        <activeByDefault>true</activeByDefault>
      </activation>
      <properties>
        <output>target/truffle-25</output>
        <maven.compiler.release>17</maven.compiler.release>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.graalvm.polyglot</groupId>
          <artifactId>polyglot</artifactId>
          <version>25.0.3</version>
        </dependency>
        <dependency>
          <groupId>org.graalvm.js</groupId>
          <artifactId>js-language</artifactId>
          <version>25.0.3</version>
          <scope>runtime</scope>
        </dependency>
        <dependency>
          <groupId>org.graalvm.truffle</groupId>
          <artifactId>truffle-runtime</artifactId>
          <version>25.0.3</version>
          <scope>runtime</scope>
        </dependency>
        <dependency>
          <groupId>org.graalvm.compiler</groupId>
          <artifactId>compiler</artifactId>
          <version>25.0.3</version>
          <scope>runtime</scope>
        </dependency>
      </dependencies>
    </profile>
    <!-- GraalVM 23.0, which has Truffle and its compiler built in. -->
    <profile>
      <id>graalvm-23</id>
      <properties>
        <output>target/graalvm-23</output>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.graalvm.js</groupId>
          <artifactId>js</artifactId>
          <version>23.0.0</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
