package edge.sentiment;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** One of the model's regular expressions, and the plain text that takes each match's place. */
final class Substitution {
  private final Pattern pattern;
  private final String replacement;
  // These two only save time. Wherever the pattern matches, the text has the guard and the hint matches.
  private final String guard;
  private final Pattern hint;

  private Substitution(JSONObject substitution) throws JSONException {
    pattern = Pattern.compile(substitution.getString("pattern"));
    replacement = Matcher.quoteReplacement(substitution.getString("replacement"));
    guard = substitution.optString("guard");
    String hinted = substitution.optString("hint");
    hint = hinted.isEmpty() ? null : Pattern.compile(hinted);
  }

  /** Null, which is all that format 1 has, gives an empty list. */
  static List<Substitution> listOf(JSONArray array) throws JSONException {
    List<Substitution> substitutions = new ArrayList<>();
    for (int i = 0; array != null && i < array.length(); i++) {
      substitutions.add(new Substitution(array.getJSONObject(i)));
    }
    return substitutions;
  }

  static String apply(List<Substitution> substitutions, String text) {
    for (Substitution each : substitutions) {
      if (text.contains(each.guard) && (each.hint == null || each.hint.matcher(text).find())) {
        text = each.pattern.matcher(text).replaceAll(each.replacement);
      }
    }
    return text;
  }
}
