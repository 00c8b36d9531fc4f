<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd"
         child.project.url.inherit.append.path="false">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.distlock</groupId>
  <artifactId>distlock-parent</artifactId>
  <version>0.4.0</version>
  <packaging>pom</packaging>

  <name>distlock</name>
  <description>A Redis lock for Spring methods: @DistributedLock</description>

  <!-- The release profile requires the release.* properties. A profile cannot hold these elements itself. -->
  <url>${release.url}</url>
  <scm child.scm.connection.inherit.append.path="false" child.scm.url.inherit.append.path="false">
    <connection>scm:git:${release.git}</connection>
    <url>${release.url}</url>
  </scm>
  <developers>
    <developer>
      <name>${release.maintainer}</name>
      <email>${release.email}</email>
    </developer>
  </developers>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>lock-annotation</module>
    <module>lock-aspect</module>
    <module>demo-app</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <spring-boot.version>3.5.16</spring-boot.version>
    <!-- Starts Redis servers and child JVMs for the tests, the demo and the benchmarks. -->
    <testkit.sources>${project.basedir}/../lock-aspect/src/testkit/java</testkit.sources>
    <excludedGroups>matrix,interleavings</excludedGroups>
    <!-- Tests run too briefly to repay the optimizing compiler, which would take a core from them. -->
    <!-- On two cores, Java 17 would not use the common pool, as it does on users' machines. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -Djava.util.concurrent.ForkJoinPool.common.parallelism=3</argLine>
    <!-- The engine ends each chain of futures in a callback, which the check that is off would flag. -->
    <errorprone>-Xplugin:ErrorProne -Xep:FutureReturnValueIgnored:OFF -XepExcludedPaths:.*/target/generated-.*</errorprone>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.jspecify</groupId>
        <artifactId>jspecify</artifactId>
        <version>1.0.0</version>
      </dependency>
      <dependency>
        <groupId>com.github.codemonstur</groupId>
        <artifactId>embedded-redis</artifactId>
        <version>1.4.3</version>
        <exclusions>
          <exclusion>
            <groupId>*</groupId>
            <artifactId>*</artifactId>
          </exclusion>
        </exclusions>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>${project.basedir}/..</directory>
        <targetPath>META-INF</targetPath>
        <includes>
          <include>LICENSE</include>
        </includes>
      </resource>
    </resources>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.3.1</version>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals>
                <goal>jar-no-fork</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.11.2</version>
          <configuration>
            <excludePackageNames>dev.distlock.internal:dev.distlock.internal.*</excludePackageNames>
            <doclint>all,-missing</doclint>
            <legacyMode>true</legacyMode>
            <detectOfflineLinks>false</detectOfflineLinks>
            <notimestamp>true</notimestamp>
            <quiet>true</quiet>
          </configuration>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals>
                <goal>jar</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <!-- The installed POMs stand alone: no parent, no test dependencies, every version spelled out. -->
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>flatten-maven-plugin</artifactId>
          <version>1.8.0</version>
          <configuration>
            <flattenMode>oss</flattenMode>
            <!-- Only a release has values for these. -->
            <pomElements>
              <url>remove</url>
              <scm>remove</scm>
              <developers>remove</developers>
            </pomElements>
          </configuration>
          <executions>
            <execution>
              <phase>prepare-package</phase>
              <goals>
                <goal>flatten</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>build-helper-maven-plugin</artifactId>
          <version>3.6.1</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.3</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <includes>
                <include>src/**/*.java</include>
              </includes>
              <googleJavaFormat>
                <version>1.28.0</version>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <!-- Adds the benchmarks and the peers they measure. benchmarks/run builds and starts them. -->
      <id>benchmarks</id>
      <modules>
        <module>benchmarks</module>
      </modules>
    </profile>
    <profile>
      <!-- Adds the slow tests: every topology, driver and server version, and a short chaos run. -->
      <id>matrix</id>
      <properties>
        <excludedGroups>interleavings</excludedGroups>
      </properties>
    </profile>
    <profile>
      <!-- Runs only the interleaving checker. -Dinterleavings.seconds sets the time for each race. -->
      <id>interleavings</id>
      <properties>
        <groups>interleavings</groups>
        <excludedGroups/>
        <interleavings.seconds>120</interleavings.seconds>
        <!-- These runs are long enough to repay the optimizing compiler. -->
        <argLine>-Dinterleavings.seconds=${interleavings.seconds}</argLine>
      </properties>
    </profile>
    <profile>
      <!-- Formatter check and Error Prone on all code; NullAway on main source. -->
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <failOnWarning>true</failOnWarning>
              <compilerArgs>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.13.2</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.distlock</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- Builds what Maven Central asks for. CONTRIBUTING.md has the steps, and .ci/release tries them. -->
      <id>release</id>
      <properties>
        <!-- The time of every entry in the jars, which would otherwise differ from build to build. -->
        <project.build.outputTimestamp>2027-01-04T00:00:00Z</project.build.outputTimestamp>
      </properties>
      <build>
        <pluginManagement>
          <plugins>
            <plugin>
              <groupId>org.codehaus.mojo</groupId>
              <artifactId>flatten-maven-plugin</artifactId>
              <configuration>
                <pomElements>
                  <url>resolve</url>
                  <scm>resolve</scm>
                  <developers>resolve</developers>
                </pomElements>
              </configuration>
            </plugin>
            <plugin>
              <groupId>org.cyclonedx</groupId>
              <artifactId>cyclonedx-maven-plugin</artifactId>
              <version>2.9.3</version>
              <configuration>
                <!-- Applications do not get these. -->
                <includeProvidedScope>false</includeProvidedScope>
                <outputFormat>json</outputFormat>
              </configuration>
              <executions>
                <execution>
                  <goals>
                    <goal>makeBom</goal>
                  </goals>
                </execution>
              </executions>
            </plugin>
            <plugin>
              <!-- Signs what is attached by then, so a module lists it after the sources and the Javadoc. -->
              <artifactId>maven-gpg-plugin</artifactId>
              <version>3.2.8</version>
              <configuration>
                <bestPractices>true</bestPractices>
              </configuration>
              <executions>
                <execution>
                  <goals>
                    <goal>sign</goal>
                  </goals>
                </execution>
              </executions>
            </plugin>
            <plugin>
              <artifactId>maven-deploy-plugin</artifactId>
              <version>3.1.4</version>
              <configuration>
                <!-- A module is published only if it says so, and only once all have passed their tests. -->
                <!-- The parent is not: the published POMs stand alone. -->
                <skip>true</skip>
                <deployAtEnd>true</deployAtEnd>
              </configuration>
            </plugin>
          </plugins>
        </pluginManagement>
        <plugins>
          <plugin>
            <artifactId>maven-enforcer-plugin</artifactId>
            <version>3.6.3</version>
            <executions>
              <execution>
                <goals>
                  <goal>enforce</goal>
                </goals>
                <configuration>
                  <rules>
                    <requireProperty>
                      <property>release.url</property>
                      <regex>https://\S+</regex>
                      <message>Set -Drelease.url to the https:// address of the project's page.</message>
                      <regexMessage>Set -Drelease.url to the https:// address of the project's page, not '${release.url}'.</regexMessage>
                    </requireProperty>
                    <requireProperty>
                      <property>release.git</property>
                      <regex>https://\S+</regex>
                      <message>Set -Drelease.git to the https:// address from which Git clones the project.</message>
                      <regexMessage>Set -Drelease.git to the https:// address from which Git clones the project, not '${release.git}'.</regexMessage>
                    </requireProperty>
                    <requireProperty>
                      <property>release.maintainer</property>
                      <regex>(?!true$).*\S.*</regex>
                      <message>Set -Drelease.maintainer to the maintainer's name.</message>
                      <regexMessage>Set -Drelease.maintainer to the maintainer's name, not '${release.maintainer}'.</regexMessage>
                    </requireProperty>
                    <requireProperty>
                      <property>release.email</property>
                      <regex>[^@\s]+@[^@\s]+</regex>
                      <message>Set -Drelease.email to the maintainer's email address.</message>
                      <regexMessage>Set -Drelease.email to the maintainer's email address, not '${release.email}'.</regexMessage>
                    </requireProperty>
                  </rules>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
