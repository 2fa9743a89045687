package edge.sentiment;

import java.util.Arrays;
import org.json.JSONException;
import org.json.JSONObject;

/** How a text's ids become the row that the graph takes: of a fixed length, or of any multiple. */
final class Padding {
  private final int length;
  private final int multiple;
  private final boolean padBefore;
  private final boolean cutBefore;
  private final int id;

  Padding(JSONObject padding) throws JSONException {
    length = padding.optInt("length", 0);
    multiple = padding.getInt("multiple");
    padBefore = padding.getString("pad").equals("pre");
    cutBefore = padding.getString("cut").equals("pre");
    id = padding.getInt("id");
  }

  /** The shortest row that the graph takes for so many tokens. */
  int width(int tokens) {
    return length > 0 ? length : (Math.max(tokens, 1) + multiple - 1) / multiple * multiple;
  }

  int[] row(int[] ids, int width) {
    int kept = Math.min(ids.length, width);
    int[] row = new int[width];
    Arrays.fill(row, id);
    System.arraycopy(ids, cutBefore ? ids.length - kept : 0, row, padBefore ? width - kept : 0, kept);
    return row;
  }
}
