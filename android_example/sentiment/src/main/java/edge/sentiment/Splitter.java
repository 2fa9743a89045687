package edge.sentiment;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/**
 * Text to words, by the model's rules. Which characters make a word is data in those rules, because
 * the classes of regular expressions differ between platforms and between versions of Unicode.
 */
final class Splitter {
  static final class Words {
    final List<String> all = new ArrayList<>();
    /** How many of them are marks such as "!", which count as no word. */
    int marks;
  }

  private enum Action {
    KEEP,
    SEPARATE,
    ISOLATE,
    SYMBOL,
    DELETE
  }

  private static final int MAX_CHARACTERS = 200_000;
  private static final int ASCII = 128;
  private static final Pattern ENTITY =
      Pattern.compile("&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|([a-zA-Z0-9]{2,8}));");
  private static final Pattern LINK = Pattern.compile("[!-\u07ff]+");

  private final JSONObject entities;
  private final boolean normalize;
  private final boolean lowerAscii;
  private final boolean lowerUnicode;
  private final List<String[]> replacements = new ArrayList<>();
  private final List<Substitution> substitutions;
  private final String[] linkMarkers;
  private final int[] firsts;
  private final int[] lasts;
  private final Action[] actions;
  private final Action[] asciiActions = new Action[ASCII];

  Splitter(JSONObject rules) throws JSONException {
    entities = rules.getJSONObject("entities");
    normalize = rules.getBoolean("normalize");
    lowerAscii = !rules.getString("lower").equals("none");
    lowerUnicode = rules.getString("lower").equals("unicode");
    JSONArray pairs = rules.getJSONArray("replacements");
    for (int i = 0; i < pairs.length(); i++) {
      replacements.add(Json.strings(pairs.getJSONArray(i)));
    }
    substitutions = Substitution.listOf(rules.optJSONArray("substitutions"));
    linkMarkers = Json.strings(rules.getJSONArray("link_markers"));

    JSONArray ranges = rules.getJSONArray("characters");
    firsts = new int[ranges.length()];
    lasts = new int[ranges.length()];
    actions = new Action[ranges.length()];
    for (int i = 0; i < ranges.length(); i++) {
      JSONArray range = ranges.getJSONArray(i);
      firsts[i] = range.getInt(0);
      lasts[i] = range.getInt(1);
      actions[i] = Action.valueOf(range.getString(2).toUpperCase(Locale.ROOT));
    }
    for (int code = 0; code < ASCII; code++) {
      asciiActions[code] = code == ' ' ? Action.SEPARATE : action(code);
    }
  }

  Words split(String text) {
    checkSize(text.codePointCount(0, text.length()), "characters");
    text = fold(decodeEntities(text));
    for (String[] replacement : replacements) {
      text = text.replace(replacement[0], replacement[1]);
    }
    text = Substitution.apply(substitutions, text);
    Words words = cut(hasLink(text) ? dropLinks(text) : text);
    checkSize(words.all.size(), "words"); // NFKC expands some characters to several words
    return words;
  }

  /** The only rules that depend on this device's version of Unicode. */
  String fold(String text) {
    if (normalize) {
      text = Nfkc.of(text);
    }
    return lowerUnicode ? LowerCase.of(text) : text;
  }

  /** Whether the word is one symbol, such as an emoji. */
  boolean isSymbol(String word) {
    return word.codePointCount(0, word.length()) == 1 && action(word.codePointAt(0)) == Action.SYMBOL;
  }

  private Words cut(String text) {
    Words words = new Words();
    char[] word = new char[text.length()];
    int size = 0;
    for (int i = 0, code; i < text.length(); i += Character.charCount(code)) {
      code = text.codePointAt(i);
      Action action = code < ASCII ? asciiActions[code] : action(code);
      int kept = lowerAscii && code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
      if (action == Action.KEEP) {
        size += Character.toChars(kept, word, size);
      } else if (action != Action.DELETE && size > 0) {
        words.all.add(new String(word, 0, size));
        size = 0;
      }
      if (action == Action.ISOLATE || action == Action.SYMBOL) {
        words.all.add(new String(Character.toChars(kept)));
        words.marks += code < ASCII ? 1 : 0;
      }
    }
    if (size > 0) {
      words.all.add(new String(word, 0, size));
    }
    return words;
  }

  private Action action(int code) {
    int found = Arrays.binarySearch(firsts, code);
    int range = found >= 0 ? found : -found - 2;
    return range >= 0 && code <= lasts[range] ? actions[range] : Action.KEEP;
  }

  private String decodeEntities(String text) {
    if (entities.length() == 0 || text.indexOf('&') < 0) {
      return text;
    }
    StringBuffer decoded = new StringBuffer();
    Matcher entity = ENTITY.matcher(text);
    while (entity.find()) {
      entity.appendReplacement(decoded, "");
      decoded.append(decode(entity));
    }
    return entity.appendTail(decoded).toString();
  }

  private String decode(Matcher entity) {
    if (entity.group(3) != null) {
      return entities.optString(entity.group(3), entity.group());
    }
    String decimal = entity.group(1);
    int code = decimal != null ? Integer.parseInt(decimal) : Integer.parseInt(entity.group(2), 16);
    boolean surrogate = code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE;
    return surrogate || code > Character.MAX_CODE_POINT ? " " : new String(Character.toChars(code));
  }

  private boolean hasLink(String text) {
    for (String marker : linkMarkers) {
      if (text.contains(marker)) {
        return true;
      }
    }
    return false;
  }

  private String dropLinks(String text) {
    StringBuffer kept = new StringBuffer();
    Matcher run = LINK.matcher(text);
    while (run.find()) {
      if (hasLink(run.group())) {
        run.appendReplacement(kept, " ");
      }
    }
    return run.appendTail(kept).toString();
  }

  private static void checkSize(int count, String unit) {
    if (count > MAX_CHARACTERS) {
      String message = "a text has %,d %s and the limit is %,d: split it up";
      throw new IllegalArgumentException(
          String.format(Locale.ROOT, message, count, unit, MAX_CHARACTERS));
    }
  }
}
