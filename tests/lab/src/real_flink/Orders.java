import java.util.List;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.util.Collector;

/**
 * A job with keyed state, whose graph its arguments change: numbers, journal, count, tidy, total,
 * drop, sink. The last argument names the counter's journal, and each other one is a change.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class Orders {
    /** The id that Flink derives from the uid "count". */
    private static final String COUNT_ID = "b71731f1c0df9c3076c4a455334d0ad6";

    private static List<String> changes;

    public static void main(String[] args) throws Exception {
        changes = List.of(args);
        if (has("main-throws")) {
            throw new IllegalStateException("no setting for the orders topic");
        }
        if (has("main-exits")) {
            System.exit(2);
        }
        if (has("sql")) {
            Sql.run(has("filter-added"));
            return;
        }
        String name = args[args.length - 1];
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        DataStream<Long> stream = named(env.fromSequence(1, Integer.MAX_VALUE), "numbers");
        stream = named(stream.map(new Counter.Count(name, "v1")), "journal");
        if (has("filter-added")) {
            stream = named(stream.filter(number -> number > 0), "valid");
        }
        stream = has("reordered") ? count(total(stream)) : total(count(stream));
        if (has("stateful-added")) {
            stream = named(stream.keyBy(number -> number % 3, Types.LONG).process((KeyedProcessFunction) new Tally(), Types.LONG), "extra");
        }
        if (has("sink-added")) {
            named(stream.filter(number -> false), "audit").print().name("audit log").uid("audit-log");
        }
        named(stream.rebalance().filter(number -> false), "drop").print().name("sink").uid("sink");
        env.execute(name);
    }

    private static DataStream<Long> count(DataStream<Long> stream) {
        KeyedStream keyed =
                has("key-type-changed")
                        ? stream.keyBy(number -> "k" + number % 4, Types.STRING)
                        : stream.keyBy(number -> number % 4, Types.LONG);
        Tally tally = new Tally();
        tally.descriptor = has("descriptor-renamed") ? "renamed" : "seen";
        tally.isText = has("state-type-changed");
        tally.keepsLast = has("state-added");
        SingleOutputStreamOperator<Long> count = named(keyed.process(tally, Types.LONG), "count");
        if (has("uid-changed") || has("uid-hashed")) {
            count.uid("count-v2");
        }
        if (has("uid-hashed")) {
            count.setUidHash(COUNT_ID);
        }
        if (has("renamed")) {
            count.name("count by customer");
        }
        count.setParallelism(has("above-maximum") ? 5 : has("scaled-down") ? 1 : has("scaled-up") ? 3 : 2);
        if (!has("maximum-unset") && !has("above-maximum")) {
            count.setMaxParallelism(has("maximum-changed") ? 8 : 4);
        }
        if (has("stateless-removed")) {
            return count;
        }
        return named(count.map(number -> number, Types.LONG), "tidy").setParallelism(count.getParallelism());
    }

    private static DataStream<Long> total(DataStream<Long> stream) {
        return named(stream.keyBy(number -> number % 2, Types.LONG).process((KeyedProcessFunction) new Tally(), Types.LONG), "total");
    }

    private static boolean has(String change) {
        return changes.contains(change);
    }

    private static SingleOutputStreamOperator<Long> named(SingleOutputStreamOperator<Long> operator, String uid) {
        // The journal paces the source. Apart, they would fill the buffers, and no barrier would pass.
        if (has("chaining-off") && !uid.equals("numbers") && !uid.equals("journal")) {
            operator.disableChaining();
        }
        return operator.name(uid).uid(uid);
    }

    /** Counts the records of each key. */
    private static final class Tally extends KeyedProcessFunction<Object, Long, Long> {
        private static final long serialVersionUID = 1L;

        String descriptor = "seen";
        boolean isText;
        boolean keepsLast;

        @Override
        public void processElement(Long number, Context context, Collector<Long> out) throws Exception {
            ValueState<Object> state = state(descriptor, isText ? Types.STRING : Types.LONG);
            long seen = state.value() == null ? 1 : Long.parseLong(state.value().toString()) + 1;
            state.update(isText ? (Object) Long.toString(seen) : (Object) seen);
            if (keepsLast) {
                state("last", Types.LONG).update(number);
            }
            out.collect(number);
        }

        private ValueState<Object> state(String name, TypeInformation type) {
            return getRuntimeContext().getState(new ValueStateDescriptor(name, type));
        }
    }

    /** A class of its own, since most images lack the table jars. */
    private static final class Sql {
        static void run(boolean filters) {
            TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
            tables.executeSql("CREATE TABLE orders (k INT, v INT) WITH ('connector' = 'datagen',"
                    + " 'rows-per-second' = '20', 'fields.k.min' = '0', 'fields.k.max' = '3')");
            tables.executeSql("CREATE TABLE totals (k INT, n BIGINT) WITH ('connector' = 'blackhole')");
            tables.executeSql("INSERT INTO totals SELECT k, COUNT(v) FROM orders"
                    + (filters ? " WHERE v > 1" : "") + " GROUP BY k");
        }
    }
}
