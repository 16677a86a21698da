import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/** The JVM turns SIGSEGV into exceptions, and keeps addresses from malloc in objects that move. */
public class Faults {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static int overflows() {
        int count = 0;
        for (int i = 0; i < 5; i++) {
            try {
                descend(0);
            } catch (StackOverflowError expected) {
                count++;
            }
        }
        return count;
    }

    static int nulls() {
        int count = 0;
        int[][] rows = new int[5000][1];
        rows[rows.length - 1] = null;
        for (int i = 0; i < 100 * rows.length; i++) {
            try {
                rows[i % rows.length][0]++;
            } catch (NullPointerException expected) {
                count++;
            }
        }
        return count;
    }

    static long nativeBuffers(int seed) {
        var random = new Random(seed);
        var buffers = new ArrayList<ByteBuffer>();
        for (int i = 0; i < 200; i++) {
            var buffer = ByteBuffer.allocateDirect(8192);
            while (buffer.hasRemaining())
                buffer.put((byte) random.nextInt(16));
            buffers.add(buffer.flip());
        }
        System.gc();

        var checksum = new CRC32();
        var deflater = new Deflater();
        var packed = ByteBuffer.allocateDirect(16384);
        for (var buffer : buffers) {
            deflater.setInput(buffer);
            deflater.deflate(packed.clear(), Deflater.SYNC_FLUSH);
            checksum.update(packed.flip());
        }
        return checksum.getValue();
    }

    public static void main(String[] arguments) throws Exception {
        List<Callable<String>> jobs = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            int seed = i;
            jobs.add(() -> overflows() + " " + nulls() + " " + nativeBuffers(seed));
        }
        var pool = Executors.newFixedThreadPool(jobs.size());
        var results = pool.invokeAll(jobs);
        pool.shutdown();
        for (var result : results)
            System.out.println(result.get());
        System.out.println("status " + new ProcessBuilder("sh", "-c", "exit 7").start().waitFor());
    }
}
