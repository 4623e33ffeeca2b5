#!/usr/bin/env bash
# Lints and tests the three Java artifacts. With UPDATE_EXPECT=1 it first rewrites the snapshot of
# their API. It needs JDK 17 or later, Maven, checkstyle, PostgreSQL and MariaDB.
# shellcheck source=sdk/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=sdk/stores.sh
source "$sdk/stores.sh"

# Every JVM here is short-lived, so a quick start counts for more than optimised code.
quick=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
export MAVEN_OPTS=${quick[*]}
maven=(mvn --batch-mode --no-transfer-progress -Dmaven.compiler.failOnWarning)
jars=$(printf '%s:' "$PWD"/{client,embedded}/target/classes)

lint() {
    # Google's rules only warn, which leaves the exit code at 0.
    JAVA_ARGS="${quick[*]} -Dorg.checkstyle.google.suppressionfilter.config=checkstyle-suppressions.xml" \
        checkstyle -c /usr/share/checkstyle/google_checks.xml ./*/src 2>&1 |
        awk '!/^log4j:/ { print } /^\[WARN\]/ { has_warned = 1 } END { exit has_warned }'
}

# The generator in HibernateKeys is public only for reflection. No source outside its package can name it.
public_api() {
    find {client,embedded,starter}/target/classes -name '*.class' \
        ! -name module-info.class ! -path '*/internal/*' ! -name 'HibernateKeys?Generator.class' |
        LC_ALL=C sort | xargs javap -protected | awk '/^[^ }]/ { is_public = /^public/ } is_public && /^[^}]/'
}

# The manual's first program runs, and the guides' lines compile.
try_examples() {
    example java.md java >"$stores/FirstKey.java"
    (cd "$stores" && java "${quick[@]}" -cp "$jars" FirstKey.java) | grep -x -E '[0-9]{15,19}'
    cat >"$stores/Guides.java" <<END
import io.snowmint.*;
import io.snowmint.api.*;
import io.snowmint.client.*;

class Guides {
  void leaf() { $(example from-leaf.md java) }
  void uidGenerator() { $(example from-uidgenerator.md java) }
  void others(Mint mint) { $(example from-others.md java) }
  void client(String secret) { $(example java.md java 2) }
}
END
    javac "${quick[@]/#/-J}" -cp "$jars" "$stores/Guides.java"
}

lint
start_stores "$scratch"
export SNOWMINT_TEST_POSTGRES="jdbc:postgresql://127.0.0.1:$postgres_port/postgres?user=root"
export SNOWMINT_TEST_MARIADB="jdbc:mariadb://127.0.0.1:$mariadb_port/mysql?user=root"
SNOWMINT_NATIVE=$(dirname "$SNOWMINT")/libsnowmint_java.so
export SNOWMINT_NATIVE

"${maven[@]}" -Pbench package
# The same classes on Spring Boot 4. The other modules are built only so that Maven finds them.
"${maven[@]}" -Dboot4 --projects starter --also-make test \
    -Dtest='io/snowmint/shop/*Test,io/snowmint/spring/*Test' -Dsurefire.failIfNoSpecifiedTests=false
[[ -z ${UPDATE_EXPECT:-} ]] || public_api >public-api.txt
public_api | diff -u public-api.txt -
try_examples
run_cases "java ${quick[*]} -cp ${jars}client/target/test-classes io.snowmint.client.Driver"
