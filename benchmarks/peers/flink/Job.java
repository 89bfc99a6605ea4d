import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** The job in Flink's DataStream API: heap state that expires, checkpoints every 10 s. Arguments: BROKERS OUT. */
public class Job {
    public static void main(String[] args) throws Exception {
        var settings = new Configuration();
        settings.setString("state.backend.type", "hashmap");
        settings.setString("execution.checkpointing.interval", "10 s");
        settings.setString("execution.checkpointing.dir", Path.of("checkpoints").toUri().toString());
        settings.setString("pipeline.object-reuse", "true");
        settings.setString("pipeline.generic-types", "false"); // fail rather than fall back to slow Kryo
        settings.setString("restart-strategy.type", "none");
        var flink = StreamExecutionEnvironment.createLocalEnvironment(Runtime.getRuntime().availableProcessors(), settings);
        var source = KafkaSource.<Event>builder()
                .setBootstrapServers(args[0])
                .setTopics("impressions", "outcomes")
                .setProperty("max.poll.records", "5000")
                .setStartingOffsets(OffsetsInitializer.earliest())
                .setBounded(OffsetsInitializer.latest())
                .setValueOnlyDeserializer(new Json())
                .build();
        var cells = flink.fromSource(source, WatermarkStrategy.noWatermarks(), "events")
                .keyBy(event -> event.id, Types.STRING)
                .process(new Join())
                .keyBy(change -> change.f0, Types.STRING)
                .process(new Count());
        try (var lines = cells.executeAndCollect(); var out = new PrintWriter(args[1])) {
            lines.forEachRemaining(out::println);
        }
    }

    static class Json extends AbstractDeserializationSchema<Event> {
        @Override
        public Event deserialize(byte[] value) {
            return Event.parse(value);
        }
    }

    static class Join extends KeyedProcessFunction<String, Event, Tuple2<String, Integer>> {
        private transient ValueState<Trial> state;

        @Override
        public void open(OpenContext context) {
            var descriptor = new ValueStateDescriptor<>("trial", Trial.class);
            // As long as Posterity remembers an id. The sweep that each access would start is off, to be quicker.
            var expiry = StateTtlConfig.newBuilder(Duration.ofHours(25)).cleanupFullSnapshot().disableCleanupInBackground();
            descriptor.enableTimeToLive(expiry.build());
            state = getRuntimeContext().getState(descriptor);
        }

        @Override
        public void processElement(Event event, Context context, Collector<Tuple2<String, Integer>> out) throws Exception {
            var trial = state.value();
            trial = trial == null ? new Trial() : trial;
            int change = trial.add(event.ad, event.time);
            state.update(trial);
            if (change != Trial.NOTHING) {
                out.collect(Tuple2.of(trial.cell(), change));
            }
        }
    }

    /** Keeps the counts in state, and gives them out when the input ends. */
    static class Count extends KeyedProcessFunction<String, Tuple2<String, Integer>, String> {
        private transient ValueState<long[]> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getState(new ValueStateDescriptor<>("counts", long[].class));
        }

        @Override
        public void processElement(Tuple2<String, Integer> change, Context context, Collector<String> out) throws Exception {
            var counts = state.value();
            if (counts == null) {
                counts = new long[2];
                context.timerService().registerEventTimeTimer(Long.MAX_VALUE);
            }
            counts[0] += change.f1 % Trial.CLICKED;
            counts[1] += change.f1 / Trial.CLICKED;
            state.update(counts);
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<String> out) throws Exception {
            out.collect(context.getCurrentKey() + "," + state.value()[0] + "," + state.value()[1]);
        }
    }
}
