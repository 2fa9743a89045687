/** A missing value counts as an empty text. A text may have up to 200,000 characters. */
export type Text = string | null | undefined;

export interface Prediction {
  /** Null if the text is unreadable, or `confidence` is below `minConfidence`. */
  label: string | null;
  /** The best label's probability; 0 for an unreadable text. */
  confidence: number;
  /** Label to probability. */
  scores: Record<string, number>;
  /** The share of the text's words that the model knows. */
  coverage: number;
}

export interface Options {
  /** Two or more of the model's labels to choose among. Their scores are rescaled to add up to 1. */
  only?: Iterable<string> | null;
  /** From 0, the default, to 1. */
  minConfidence?: number;
}

/** The parsed settings.json and tokenizer.json, and the bytes of model.onnx. */
export interface Files {
  settings: object;
  tokenizer: object;
  model: Uint8Array;
}

/** Bad input, or a missing or damaged file. The message names the cause and the way out. */
export class SentimentError extends Error {}

export class Classifier {
  private constructor();
  /** Reads the exported folder at a URL or, in Node, a path, and verifies each file's checksum. */
  static load(folder: string | URL, options?: Options): Promise<Classifier>;
  /** For files that a bundler has packed, as in React Native. Verifies the model's checksum. */
  static create(files: Files, options?: Options): Promise<Classifier>;
  /** Those that it chooses among, in the model's order. */
  readonly labels: readonly string[];
  /** This classifier with another `only`. The two share the loaded model. */
  restrict(only: Options["only"]): Classifier;
  predict(text: Text): Promise<Prediction>;
  /** The same answers as `predict`, in order, in less time. */
  predictBatch(texts: Iterable<Text>): Promise<Prediction[]>;
  /** The text's ids, neither padded nor cut, and how many of its words the model knows and does not. */
  encode(text: Text): { ids: number[]; known: number; unknown: number };
  /** Rejects with `SentimentError` unless this device reproduces the ids and scores stored at export. */
  selfTest(): Promise<void>;
  /** Frees the model's memory, for the classifiers from `restrict` too. */
  close(): Promise<void>;
}
