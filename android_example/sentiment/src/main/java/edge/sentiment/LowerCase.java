package edge.sentiment;

/**
 * Python's {@code str.lower()}. Java's {@code toLowerCase} follows the locale, and in any locale it
 * has its own idea of where a Greek word ends.
 */
final class LowerCase {
  private static final char CAPITAL_DOTTED_I = '\u0130';
  private static final char DOT_ABOVE = '\u0307';
  private static final char CAPITAL_SIGMA = '\u03a3';
  private static final char FINAL_SIGMA = '\u03c2';
  // The punctuation that Unicode calls Case_Ignorable: apostrophes, stops and colons.
  private static final String MID_WORD =
      "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a";

  private LowerCase() {}

  static String of(String text) {
    char[] lower = new char[2 * text.length()];
    int size = 0;
    for (int i = 0, code; i < text.length(); i += Character.charCount(code)) {
      code = text.codePointAt(i);
      if (code == CAPITAL_DOTTED_I) {
        lower[size++] = 'i';
        lower[size++] = DOT_ABOVE;
      } else if (code == CAPITAL_SIGMA && casedBefore(text, i) && !casedFrom(text, i + 1)) {
        lower[size++] = FINAL_SIGMA;
      } else {
        size += Character.toChars(Character.toLowerCase(code), lower, size);
      }
    }
    return new String(lower, 0, size);
  }

  private static boolean casedBefore(String text, int end) {
    for (int i = end, code; i > 0; i -= Character.charCount(code)) {
      code = text.codePointBefore(i);
      if (!isIgnorable(code)) {
        return isCased(code);
      }
    }
    return false;
  }

  private static boolean casedFrom(String text, int start) {
    for (int i = start, code; i < text.length(); i += Character.charCount(code)) {
      code = text.codePointAt(i);
      if (!isIgnorable(code)) {
        return isCased(code);
      }
    }
    return false;
  }

  private static boolean isCased(int code) {
    return Character.isLowerCase(code) || Character.isUpperCase(code) || Character.isTitleCase(code);
  }

  private static boolean isIgnorable(int code) {
    switch (Character.getType(code)) {
      case Character.NON_SPACING_MARK:
      case Character.ENCLOSING_MARK:
      case Character.FORMAT:
      case Character.MODIFIER_LETTER:
      case Character.MODIFIER_SYMBOL:
        return true;
      default:
        return MID_WORD.indexOf(code) >= 0;
    }
  }
}
