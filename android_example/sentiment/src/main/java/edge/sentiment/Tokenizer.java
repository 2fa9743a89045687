package edge.sentiment;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** Text to token ids, by the model's rules and vocabulary. It never changes once it is made. */
final class Tokenizer {
  /** A text's ids, neither padded nor cut, and how many of its words are known and unknown. */
  static final class Encoding {
    final int[] ids;
    final int known;
    final int unknown;

    Encoding(int[] ids, int known, int unknown) {
      this.ids = ids;
      this.known = known;
      this.unknown = unknown;
    }
  }

  private static final int NO_ID = -1;

  private final Splitter splitter;
  private final Map<String, Integer> idOfWord = new HashMap<>();
  private final int firstBucket;
  private final int buckets;
  private final int unknownId;
  private final int startId;
  private final boolean distinct;

  /** Entry n of {@code vocabulary} holds the spellings of id n, separated by spaces. */
  Tokenizer(JSONObject rules, JSONArray vocabulary) throws JSONException {
    splitter = new Splitter(rules);
    firstBucket = vocabulary.length();
    buckets = rules.getInt("hash_buckets");
    unknownId = rules.optInt("unknown_id", NO_ID);
    startId = rules.optInt("start_id", NO_ID);
    distinct = rules.getBoolean("distinct");
    for (int id = 0; id < vocabulary.length(); id++) {
      for (String word : vocabulary.getString(id).split(" ")) {
        add(word, id);
      }
    }
    for (String word : Json.strings(rules.getJSONArray("stop_words"))) {
      add(word, NO_ID);
    }
  }

  Encoding encode(String text) {
    Splitter.Words words = splitter.split(text);
    int[] ids = new int[words.all.size() + 1];
    int size = 0;
    if (startId != NO_ID) {
      ids[size++] = startId;
    }
    int unknown = 0;
    BitSet seen = new BitSet();
    for (String word : words.all) {
      Integer id = idOfWord.get(word);
      if (id == null && buckets > 0) {
        id = firstBucket + (int) (crc32(word) % buckets);
      } else if (id == null) {
        id = unknownId;
        unknown++;
      }
      if (id != NO_ID && !seen.get(id)) {
        ids[size++] = id;
        if (distinct) {
          seen.set(id);
        }
      }
    }
    int known = Math.max(words.all.size() - words.marks - unknown, 0);
    return new Encoding(Arrays.copyOf(ids, size), known, unknown);
  }

  /**
   * A device with a newer Unicode than the Python that trained the model folds letters that Python
   * left alone. So each word is also filed under what this device makes of its letters.
   */
  private void add(String word, int id) {
    idOfWord.put(word, id);
    StringBuilder folded = new StringBuilder();
    for (int i = 0, end; i < word.length(); i = end) {
      end = word.offsetByCodePoints(i, 1);
      if (word.charAt(i) < 128) {
        folded.append(word.charAt(i));
      } else {
        folded.append(splitter.fold(word.substring(i, end)));
      }
    }
    if (!idOfWord.containsKey(folded.toString())) {
      idOfWord.put(folded.toString(), id);
    }
  }

  /** Of the word's UTF-8, with three bytes for a lone surrogate, which Java would write as "?". */
  private static long crc32(String word) {
    CRC32 crc = new CRC32();
    int start = 0;
    for (int i = 0, code; i < word.length(); i += Character.charCount(code)) {
      code = word.codePointAt(i);
      if (code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE) {
        crc.update(word.substring(start, i).getBytes(UTF_8));
        crc.update(0xe0 | code >> 12);
        crc.update(0x80 | code >> 6 & 0x3f);
        crc.update(0x80 | code & 0x3f);
        start = i + 1;
      }
    }
    crc.update(word.substring(start).getBytes(UTF_8));
    return crc.getValue();
  }
}
