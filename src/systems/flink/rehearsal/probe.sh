# Starts Probe.java with the class path that Flink's own scripts would give a JobManager.
set -f
echo STREAMOPS-PROBE-STARTED
export FLINK_HOME=${FLINK_HOME:-/opt/flink}
export FLINK_LIB_DIR=${FLINK_LIB_DIR:-$FLINK_HOME/lib} FLINK_OPT_DIR=${FLINK_OPT_DIR:-$FLINK_HOME/opt}
export FLINK_PLUGINS_DIR=${FLINK_PLUGINS_DIR:-$FLINK_HOME/plugins} FLINK_CONF_DIR=$STREAMOPS_PROBE_DIR
printf '%s\n' "$STREAMOPS_PROBE_SOURCE" >"$STREAMOPS_PROBE_DIR/Probe.java"
# What the program logs may hold secrets, so nothing is logged but PyFlink's output, to a file.
printf '%s\n' rootLogger.level=OFF logger.python.name=org.apache.flink.client.python.PythonDriver \
  logger.python.level=INFO logger.python.appenderRef.file.ref=file appender.file.name=file \
  appender.file.type=File "appender.file.fileName=$STREAMOPS_PROBE_DIR/python.log" \
  >"$STREAMOPS_PROBE_DIR/log4j.properties"
jars=$({
  find -L "$FLINK_LIB_DIR" -name '*.jar' ! -name 'flink-dist*' | sort
  find -L "$FLINK_LIB_DIR" -name 'flink-dist*.jar'
} | tr '\n' :)
opened=
for package in lang lang.reflect io net nio text time util util.concurrent util.concurrent.atomic; do
  opened="$opened --add-opens=java.base/java.$package=ALL-UNNAMED"
done
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 \
  -XX:MaxRAMPercentage=50 $opened $STREAMOPS_PROBE_JVM_OPTIONS "-Djava.io.tmpdir=$STREAMOPS_PROBE_DIR" \
  "-Dlog4j.configurationFile=file:$STREAMOPS_PROBE_DIR/log4j.properties" \
  -cp "$jars$HADOOP_CLASSPATH:$HADOOP_CONF_DIR" \
  org.codehaus.janino.SimpleCompiler "$STREAMOPS_PROBE_DIR/Probe.java" Probe
