package weir.streams.topology.processor;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.CompressionType;
import org.rocksdb.Filter;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/** Makes all state stores share one memory budget. By default each of some thirty would take about 100 MB. */
public final class BoundedRocksDb implements RocksDBConfigSetter {
    private static final long MIB = 1024 * 1024;

    static {
        RocksDB.loadLibrary();
    }

    private static final Cache CACHE = new LRUCache(72 * MIB);
    private static final WriteBufferManager WRITE_BUFFERS = new WriteBufferManager(40 * MIB, CACHE);

    /** Every new job is looked for in vain in each of some ten files, so false hits must be rare. */
    private static final Filter FILTER = new BloomFilter(16);

    @Override
    public void setConfig(String store, Options options, Map<String, Object> configs) {
        var table = (BlockBasedTableConfig) options.tableFormatConfig();
        table.setBlockCache(CACHE);
        table.setCacheIndexAndFilterBlocks(true);
        table.setCacheIndexAndFilterBlocksWithHighPriority(true);
        table.setPinL0FilterAndIndexBlocksInCache(true);
        table.setBlockSize(16 * 1024);
        table.setFilterPolicy(FILTER);
        options.setTableFormatConfig(table);
        options.setMemtableWholeKeyFiltering(true);
        options.setMemtablePrefixBloomSizeRatio(0.01);
        options.setWriteBufferManager(WRITE_BUFFERS);
        options.setWriteBufferSize(8 * MIB);
        // Buffers this small make many small files, which would otherwise be merged again and again.
        options.setLevel0FileNumCompactionTrigger(10);
        options.setArenaBlockSize(MIB / 4);
        options.setCompressionType(CompressionType.LZ4_COMPRESSION);
        options.setStatsDumpPeriodSec(0);
    }

    /** The cache and the write buffers outlive any one store. */
    @Override
    public void close(String store, Options options) {}
}
