import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;

/**
 * The job in Kafka Streams' Processor API, exactly once. Arguments: BROKERS OUT EVENTS memory|rocksdb.
 * The topics are keyed by impression id and each task keeps partial counts, so nothing is repartitioned.
 */
public class Job {
    static final LongAdder processed = new LongAdder();

    public static void main(String[] args) throws Exception {
        var topology = new Topology()
                .addSource("events", new StringDeserializer(), new ByteArrayDeserializer(), "impressions", "outcomes")
                .addProcessor("join", Join::new, "events")
                .addStateStore(store("trials", args[3].equals("rocksdb")), "join")
                .addStateStore(store("counts", false).withCachingEnabled(), "join");
        try (var streams = new KafkaStreams(topology, settings(args[0])); var out = new PrintWriter(args[1])) {
            streams.setUncaughtExceptionHandler(error -> {
                error.printStackTrace();
                Runtime.getRuntime().halt(1);
                return null;
            });
            streams.start();
            while (processed.sum() < Long.parseLong(args[2]) || streams.state() != KafkaStreams.State.RUNNING) {
                Thread.sleep(20);
            }
            var query = StoreQueryParameters.fromNameAndType("counts", QueryableStoreTypes.<String, byte[]>keyValueStore());
            try (var cells = streams.store(query).all()) {
                cells.forEachRemaining(cell -> {
                    var counts = ByteBuffer.wrap(cell.value);
                    out.println(cell.key + "," + counts.getLong() + "," + counts.getLong());
                });
            }
        }
    }

    static Properties settings(String brokers) {
        var settings = new Properties();
        settings.put("application.id", "streams-" + UUID.randomUUID());
        settings.put("bootstrap.servers", brokers);
        settings.put("state.dir", "state");
        settings.put("processing.guarantee", "exactly_once_v2");
        settings.put("commit.interval.ms", 10_000);
        settings.put("num.stream.threads", Runtime.getRuntime().availableProcessors());
        settings.put("statestore.cache.max.bytes", 512L << 20);
        settings.put("consumer.max.poll.records", 5000);
        settings.put("producer.transaction.timeout.ms", 120_000);
        settings.put("producer.batch.size", 500_000);
        return settings;
    }

    static StoreBuilder<KeyValueStore<String, byte[]>> store(String name, boolean onDisk) {
        var supplier = onDisk ? Stores.persistentKeyValueStore(name) : Stores.inMemoryKeyValueStore(name);
        return Stores.keyValueStoreBuilder(supplier, Serdes.String(), Serdes.ByteArray());
    }

    static class Join implements Processor<String, byte[], Void, Void> {
        private KeyValueStore<String, byte[]> trials, counts;

        @Override
        public void init(ProcessorContext<Void, Void> context) {
            trials = context.getStateStore("trials");
            counts = context.getStateStore("counts");
        }

        @Override
        public void process(Record<String, byte[]> record) {
            var event = Event.parse(record.value());
            var trial = unpack(trials.get(record.key()));
            int change = trial.add(event.ad, event.time);
            trials.put(record.key(), pack(trial));
            if (change != Trial.NOTHING) {
                var cell = trial.cell();
                var stored = counts.get(cell);
                var old = ByteBuffer.wrap(stored == null ? new byte[16] : stored);
                long shown = old.getLong() + change % Trial.CLICKED, clicked = old.getLong() + change / Trial.CLICKED;
                counts.put(cell, ByteBuffer.allocate(16).putLong(shown).putLong(clicked).array());
            }
            processed.increment();
        }
    }

    static byte[] pack(Trial trial) {
        var ad = trial.ad == null ? new byte[0] : trial.ad.getBytes(UTF_8);
        return ByteBuffer.allocate(16 + ad.length).putLong(trial.shown).putLong(trial.clicked).put(ad).array();
    }

    static Trial unpack(byte[] packed) {
        var trial = new Trial();
        if (packed != null) {
            var times = ByteBuffer.wrap(packed);
            trial.shown = times.getLong();
            trial.clicked = times.getLong();
            trial.ad = packed.length == 16 ? null : new String(packed, 16, packed.length - 16, UTF_8);
        }
        return trial;
    }
}
