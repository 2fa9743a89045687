package edge.sentiment;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  /** A list of ids that grows. */
  private static final class Ids {
    private final Set<Integer> seen; // null unless only the first of equal ids is kept
    private int[] ids;
    private int size;

    Ids(int startId, int expected, boolean distinct) {
      seen = distinct ? new HashSet<Integer>() : null;
      ids = new int[expected + 1];
      if (startId != NO_ID) {
        ids[size++] = startId;
      }
    }

    void add(int id) {
      if (id == NO_ID || (seen != null && !seen.add(id))) {
        return;
      }
      if (size == ids.length) {
        ids = Arrays.copyOf(ids, 2 * size);
      }
      ids[size++] = id;
    }

    int[] toArray() {
      return Arrays.copyOf(ids, size);
    }
  }

  private static final int NO_ID = -1;
  private static final String CONTINUES = "##"; // starts a piece that is not the first of its word
  private static final int MAX_PIECED_CHARACTERS = 32; // a longer word is simply unknown

  final int idCount;
  private final Splitter splitter;
  private final List<Substitution> respellings;
  private final Map<String, Integer> idOfWord = new HashMap<>();
  private final int buckets;
  private final int unknownId;
  private final int startId;
  private final boolean distinct;
  private final boolean pieces;

  /** Entry n of {@code vocabulary} holds the spellings of id n, separated by spaces. */
  Tokenizer(JSONObject rules, JSONArray vocabulary) throws JSONException {
    splitter = new Splitter(rules);
    respellings = Substitution.listOf(rules.optJSONArray("respellings"));
    buckets = rules.getInt("hash_buckets");
    idCount = vocabulary.length() + buckets;
    unknownId = rules.optInt("unknown_id", NO_ID);
    startId = rules.optInt("start_id", NO_ID);
    distinct = rules.getBoolean("distinct");
    pieces = rules.optBoolean("pieces");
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
    Ids ids = new Ids(startId, words.all.size(), distinct);
    int known = 0;
    int unknown = 0;
    for (String word : words.all) {
      Integer id = idOfWord.get(word);
      if (id == null) {
        word = Substitution.apply(respellings, word);
        id = idOfWord.get(word);
      }
      if (id != null || buckets > 0) {
        ids.add(id != null ? id : idCount - buckets + (int) (crc32(word) % buckets));
        known++;
      } else if (splitter.isSymbol(word)) { // no word, so it never costs a text its label
        ids.add(unknownId);
      } else {
        for (int piece : spell(word)) {
          ids.add(piece);
        }
        unknown++;
      }
    }
    return new Encoding(ids.toArray(), Math.max(known - words.marks, 0), unknown);
  }

  /** The longest listed start of an unknown word, then that of the rest, and so on. */
  private int[] spell(String word) {
    int[] unspelled = {unknownId};
    if (!pieces || word.isEmpty() || word.codePointCount(0, word.length()) > MAX_PIECED_CHARACTERS) {
      return unspelled;
    }
    int[] ids = new int[word.length()];
    int size = 0;
    int start = 0;
    int end = word.length();
    while (start < end) {
      Integer id = idOfWord.get((start > 0 ? CONTINUES : "") + word.substring(start, end));
      if (id == null || id == NO_ID) {
        end = word.offsetByCodePoints(end, -1);
      } else {
        ids[size++] = id;
        start = end;
        end = word.length();
      }
    }
    return start == word.length() ? Arrays.copyOf(ids, size) : unspelled;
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
