package edge.sentiment;

import org.json.JSONArray;
import org.json.JSONException;

/** JSON arrays as Java arrays. */
final class Json {
  private Json() {}

  static String[] strings(JSONArray array) throws JSONException {
    String[] strings = new String[array.length()];
    for (int i = 0; i < strings.length; i++) {
      strings[i] = array.getString(i);
    }
    return strings;
  }

  static int[] ints(JSONArray array) throws JSONException {
    int[] ints = new int[array.length()];
    for (int i = 0; i < ints.length; i++) {
      ints[i] = array.getInt(i);
    }
    return ints;
  }

  static float[] floats(JSONArray array) throws JSONException {
    float[] floats = new float[array.length()];
    for (int i = 0; i < floats.length; i++) {
      floats[i] = (float) array.getDouble(i);
    }
    return floats;
  }
}
