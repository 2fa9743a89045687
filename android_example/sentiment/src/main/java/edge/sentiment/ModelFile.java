package edge.sentiment;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** The envelope of an exported file: a TFLite graph, then a ZIP whose comment is a checksum. */
final class ModelFile {
  private static final int MAX_BYTES = 512 << 20;
  private static final String SEAL = "edge-sentiment sha256:";
  private static final int DIGEST_BYTES = 64;
  private static final int COMMENT_BYTES = SEAL.length() + DIGEST_BYTES;
  private static final int ZIP_END_BYTES = 22;

  private final byte[] content;

  /** Proves the content whole before any native code sees it. */
  ModelFile(byte[] content) throws IOException {
    this.content = content;
    if (content.length < ZIP_END_BYTES + COMMENT_BYTES
        || !holds(4, "TFL3")
        || !holds(content.length - COMMENT_BYTES, SEAL)) {
      throw new IOException(
          "the model is cut short, or is no .tflite file that edge-sentiment exported: "
              + "copy it again, or make one with `python -m export.tflite`");
    }
    if (!holds(content.length - DIGEST_BYTES, checksum())) {
      throw new IOException("the model is damaged (its checksum is wrong): copy or export it again");
    }
  }

  static void checkSize(long bytes) throws IOException {
    if (bytes > MAX_BYTES) {
      throw new IOException(
          "the file is over " + (MAX_BYTES >> 20) + " MB, so it is no edge-sentiment model");
    }
  }

  static byte[] readAll(InputStream stream) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    byte[] block = new byte[1 << 16];
    for (int count; (count = stream.read(block)) >= 0; ) {
      checkSize(bytes.size() + count);
      bytes.write(block, 0, count);
    }
    return bytes.toByteArray();
  }

  /** The file as LiteRT wants it: in a direct buffer of native byte order. */
  ByteBuffer graph() {
    ByteBuffer graph = ByteBuffer.allocateDirect(content.length).order(ByteOrder.nativeOrder());
    graph.duplicate().put(content);
    return graph;
  }

  ModelManifest manifest() throws IOException {
    try {
      JSONObject manifest = new JSONObject(member("manifest.json"));
      if (manifest.getInt("format") > ModelManifest.FORMAT_VERSION) {
        throw new IOException(
            "the model has format version "
                + manifest.getInt("format")
                + " and this library reads up to "
                + ModelManifest.FORMAT_VERSION
                + ": update it with `python -m export.android`");
      }
      return new ModelManifest(manifest, new JSONArray(member("vocabulary.json")));
    } catch (JSONException | IllegalArgumentException e) { // the last: a bad pattern or action
      throw new IOException("the model has no valid manifest (" + e + "): export it again", e);
    }
  }

  private String member(String name) throws IOException {
    // The ZIP's end record points to its directory, whose first entry points to its start.
    ByteBuffer numbers = ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
    int directory = numbers.getInt(content.length - COMMENT_BYTES - ZIP_END_BYTES + 16);
    int start = numbers.getInt(directory + 42);
    try (ZipInputStream zip =
        new ZipInputStream(new ByteArrayInputStream(content, start, content.length - start))) {
      for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
        if (entry.getName().equals(name)) {
          return new String(readAll(zip), UTF_8);
        }
      }
    }
    throw new IOException("the model has no " + name + ": export it again");
  }

  private boolean holds(int offset, String text) {
    return new String(content, offset, text.length(), US_ASCII).equals(text);
  }

  private String checksum() {
    try {
      MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
      sha256.update(content, 0, content.length - DIGEST_BYTES);
      return String.format(Locale.ROOT, "%064x", new BigInteger(1, sha256.digest()));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every Java platform has SHA-256", e);
    }
  }
}
