package edge.sentiment;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Unicode's NFKC. Java's puts combining marks in order by insertion, in time that grows with the
 * square of their number, so long runs of them are sorted first. That never changes the result.
 */
final class Nfkc {
  private static final int SHORT = 2_000; // characters, which take some milliseconds at worst
  // The two half-width kana signs are letters that decompose to marks.
  private static final Pattern MARKS = Pattern.compile("[\\p{M}\uff9e\uff9f]{32,}+");
  private static final String FIRST_CLASS = "\u0334";
  private static final String LAST_CLASS = "\u0345";
  // Java does not tell a mark's combining class, only whether two marks are in order.
  private static final Comparator<String> BY_CLASS =
      new Comparator<String>() {
        @Override
        public int compare(String a, String b) {
          return inOrder(a, b) ? (inOrder(b, a) ? 0 : -1) : 1;
        }
      };

  private Nfkc() {}

  static String of(String text) {
    if (text.length() > SHORT && hasMarks(text)) {
      StringBuffer presorted = new StringBuffer();
      Matcher run = MARKS.matcher(text);
      while (run.find()) {
        run.appendReplacement(presorted, "");
        appendSorted(run.group(), presorted);
      }
      text = run.appendTail(presorted).toString();
    }
    return Normalizer.normalize(text, Normalizer.Form.NFKC);
  }

  /** Far cheaper than the pattern, for the texts that are all in Latin letters. */
  private static boolean hasMarks(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) >= '\u0300') {
        return true;
      }
    }
    return false;
  }

  private static void appendSorted(String run, StringBuffer out) {
    Map<String, StringBuilder> classes = new TreeMap<>(BY_CLASS);
    for (String character : characters(run)) {
      for (String mark : characters(Normalizer.normalize(character, Normalizer.Form.NFKD))) {
        if (inOrder(LAST_CLASS, mark) && inOrder(mark, FIRST_CLASS)) { // no mark moves past this one
          drain(classes, out);
          out.append(mark);
        } else if (classes.containsKey(mark)) {
          classes.get(mark).append(mark);
        } else {
          classes.put(mark, new StringBuilder(mark));
        }
      }
    }
    drain(classes, out);
  }

  private static void drain(Map<String, StringBuilder> classes, StringBuffer out) {
    for (StringBuilder marks : classes.values()) {
      out.append(marks);
    }
    classes.clear();
  }

  private static boolean inOrder(String first, String second) {
    return Normalizer.isNormalized(first + second, Normalizer.Form.NFD);
  }

  private static List<String> characters(String text) {
    List<String> characters = new ArrayList<>();
    for (int i = 0, end; i < text.length(); i = end) {
      end = text.offsetByCodePoints(i, 1);
      characters.add(text.substring(i, end));
    }
    return characters;
  }
}
