package weir.streams.views.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;
import org.rocksdb.AbstractNativeReference;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.IndexType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Snapshot;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * RocksDB, held to about 48 MB of native memory whatever it stores. Native handles never outlive one call, so closing
 * waits for the calls under way and later ones fail in Java instead of crashing the process.
 */
public final class RocksStore implements AutoCloseable {
    private static final long CACHE_BYTES = 16 << 20;
    private static final long WRITE_BUFFER_BYTES = 16 << 20;
    private static final byte[] ORIGIN = {'o'};

    public interface Reading<T> {
        T from(View view) throws RocksDBException;
    }

    public interface Writing {
        void into(WriteBatch batch, View before) throws RocksDBException;
    }

    private final ReadWriteLock inUse = new ReentrantReadWriteLock();
    private final Path directory;
    private final LRUCache cache;
    private final BloomFilter filter;
    private final Options options;
    private RocksDB db;
    private boolean closed;

    public RocksStore(Path directory) {
        RocksDB.loadLibrary();
        this.directory = directory;
        cache = new LRUCache(CACHE_BYTES, 2);
        filter = new BloomFilter(10);
        options = new Options()
                .setCreateIfMissing(true)
                .setWriteBufferSize(WRITE_BUFFER_BYTES)
                .setMaxWriteBufferNumber(2)
                .setMemtableWholeKeyFiltering(true)
                .setMemtablePrefixBloomSizeRatio(0.02)
                .setMaxOpenFiles(256)
                // Each flush spans every list, so in levels it would rewrite the whole first level.
                .setCompactionStyle(CompactionStyle.UNIVERSAL)
                .setLevel0FileNumCompactionTrigger(8)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setKeepLogFileNum(2)
                // Block indexes and filters grow with history, so they are cut into pieces that share the cache.
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(cache)
                        .setBlockSize(16 * 1024)
                        .setCacheIndexAndFilterBlocks(true)
                        .setIndexType(IndexType.kTwoLevelIndexSearch)
                        .setPartitionFilters(true)
                        .setFilterPolicy(filter));
        try {
            Files.createDirectories(directory);
            db = open();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot create the index in " + directory, e);
        } catch (RocksDBException e) {
            throw failure(e);
        }
    }

    /** For a copy of the topic that {@code origin} identifies. One made from another is emptied. It takes the key "o". */
    public static RocksStore copyOf(String origin, Path directory) {
        var store = new RocksStore(directory);
        byte[] expected = origin.getBytes(UTF_8);
        if (!store.read(view -> Arrays.equals(view.get(ORIGIN), expected))) {
            store.clear();
            store.write((batch, before) -> batch.put(ORIGIN, expected));
        }
        return store;
    }

    /** A key that sorts by its kind, then by its number if that is not negative, then by its name. */
    public static byte[] key(byte kind, long number, String name) {
        byte[] text = name.getBytes(UTF_8);
        return ByteBuffer.allocate(1 + Long.BYTES + text.length)
                .put(kind)
                .putLong(number)
                .put(text)
                .array();
    }

    private RocksDB open() throws RocksDBException {
        try {
            return RocksDB.open(options, directory.toString());
        } catch (RocksDBException e) {
            if (e.getStatus() == null || e.getStatus().getCode() != Status.Code.Corruption) {
                throw e;
            }
            // Everything here can be read from Kafka again.
            return openEmpty();
        }
    }

    private RocksDB openEmpty() throws RocksDBException {
        RocksDB.destroyDB(directory.toString(), options);
        return RocksDB.open(options, directory.toString());
    }

    /** The reading sees one moment. */
    public <T> T read(Reading<T> reading) {
        inUse.readLock().lock();
        try {
            checkOpen();
            try (var view = new View(db)) {
                return reading.from(view);
            }
        } catch (RocksDBException e) {
            throw failure(e);
        } finally {
            inUse.readLock().unlock();
        }
    }

    /** All or nothing. It is not synced: a power cut loses the newest batches whole, offsets included. */
    public void write(Writing writing) {
        read(view -> {
            try (var batch = new WriteBatch();
                    var unsynced = new WriteOptions()) {
                writing.into(batch, view);
                db.write(unsynced, batch);
                return true;
            }
        });
    }

    public void clear() {
        inUse.writeLock().lock();
        try {
            checkOpen();
            closed = true;
            db.close();
            db = openEmpty();
            closed = false;
        } catch (RocksDBException e) {
            throw failure(e);
        } finally {
            inUse.writeLock().unlock();
        }
    }

    @Override
    public void close() {
        inUse.writeLock().lock();
        try {
            closed = true;
            db.close();
            options.close();
            filter.close();
            cache.close();
        } finally {
            inUse.writeLock().unlock();
        }
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the index is closed");
        }
    }

    private UncheckedIOException failure(RocksDBException e) {
        return new UncheckedIOException("the index in " + directory + " failed: " + e.getMessage(), new IOException(e));
    }

    public static final class View implements AutoCloseable {
        private final Deque<AbstractNativeReference> handles = new ArrayDeque<>();
        private final RocksDB db;
        private final Snapshot snapshot;
        private final ReadOptions lookups;

        private View(RocksDB db) {
            this.db = db;
            snapshot = db.getSnapshot();
            lookups = own(new ReadOptions()).setSnapshot(snapshot);
        }

        public byte @Nullable [] get(byte[] key) throws RocksDBException {
            return db.get(lookups, key);
        }

        /** Far quicker than {@link #get} for keys that are absent, each of which costs that a native exception. */
        public List<byte @Nullable []> getAll(List<byte[]> keys) throws RocksDBException {
            return keys.isEmpty() ? List.of() : db.multiGetAsList(lookups, keys);
        }

        /** Stands at the first key not before {@code from}, and ends before {@code until}. */
        public RocksIterator range(byte[] from, byte[] until) {
            Slice bound = own(new Slice(until));
            RocksIterator entries = own(
                    db.newIterator(own(new ReadOptions()).setSnapshot(snapshot).setIterateUpperBound(bound)));
            entries.seek(from);
            return entries;
        }

        private <T extends AbstractNativeReference> T own(T handle) {
            handles.push(handle);
            return handle;
        }

        @Override
        public void close() {
            handles.forEach(AbstractNativeReference::close);
            db.releaseSnapshot(snapshot);
        }
    }
}
