// Text in, label out, with the answers of edge-sentiment's Python runtime. sentiment.d.ts documents it.
import { Tokenizer } from "@huggingface/tokenizers";
import { sha256 } from "js-sha256";
import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

const FORMAT = 1;
const GROUP_IDS = 4096; // in one run of the model, unless a single text has more
const LEAST_SCORE = 1e-30; // keeps rescaling defined where every chosen label's score has rounded to 0
const DIGEST_BYTES = 64;
// JavaScript's NFKC takes quadratic time in a run of combining marks. The last two decompose into marks.
const MARK_RUNS = /[\p{M}\uff9e\uff9f]+/gu;
const MAX_MARK_RUN = 1000;

export class SentimentError extends Error {
  name = "SentimentError";
}

export class Classifier {
  #model;
  #columns;
  #minConfidence;

  static async load(folder, options) {
    const names = ["settings.json", "tokenizer.json", "model.onnx"];
    const [sealed, tokenizer, model] = await Promise.all(names.map((name) => read(folder, name)));
    // The file ends with the hash of all the bytes before the hash, and then `"}`.
    const body = sealed.subarray(0, -DIGEST_BYTES - 2);
    checkSum("settings.json", body, decode(sealed.subarray(body.length, -2)));
    const settings = JSON.parse(decode(sealed));
    checkSum("tokenizer.json", tokenizer, settings.files["tokenizer.json"]);
    return Classifier.create({ settings, tokenizer: JSON.parse(decode(tokenizer)), model }, options);
  }

  static async create({ settings, tokenizer, model }, { only, minConfidence = 0 } = {}) {
    if (settings.format !== FORMAT) {
      throw new SentimentError("settings.json and sentiment.js come from different releases: export again");
    }
    if (!(minConfidence >= 0 && minConfidence <= 1)) {
      throw new SentimentError(`minConfidence must be between 0 and 1, not ${minConfidence}`);
    }
    const columns = findColumns(settings.labels, only);
    checkSum("model.onnx", model, settings.files["model.onnx"]);
    env.wasm.numThreads ??= 1; // more only slow so small a model down
    const session = await InferenceSession.create(model, { enableMemPattern: false, logSeverityLevel: 3 });
    const loaded = { settings, session, tokenizer: new Tokenizer(tokenizer, {}) };
    return new Classifier(loaded, columns, minConfidence);
  }

  constructor(model, columns, minConfidence) {
    this.#model = model;
    this.#columns = columns;
    this.#minConfidence = minConfidence;
    this.labels = Object.freeze(columns.map((column) => model.settings.labels[column]));
  }

  restrict(only) {
    return new Classifier(this.#model, findColumns(this.#model.settings.labels, only), this.#minConfidence);
  }

  async predict(text) {
    const [prediction] = await this.predictBatch([text]);
    return prediction;
  }

  async predictBatch(texts) {
    if (typeof texts === "string" || !texts?.[Symbol.iterator]) {
      throw new TypeError("predictBatch takes many texts: use predict for one");
    }
    const encoded = Array.from(texts, (text) => this.encode(text));
    const scores = await score(this.#model, encoded);
    return encoded.map((text, place) => this.#decide(text, this.#rescale(scores[place])));
  }

  encode(text) {
    const { settings, tokenizer } = this.#model;
    const { ids, tokens } = tokenizer.encode(checkText(text, settings.max_characters));
    const { known, unknown, uncounted } = countWords(tokens, settings.tokens);
    if (known + unknown + uncounted > settings.max_characters) {
      throw tooLong("too many words", settings.max_characters); // NFKC expands some characters to several
    }
    const kept = ids.filter((id) => id !== settings.left_out);
    return { ids: settings.distinct ? [...new Set(kept)] : kept, known, unknown };
  }

  async selfTest() {
    const { probes, probe_tolerance: tolerance } = this.#model.settings;
    for (const probe of probes) {
      const encoded = this.encode(probe.text);
      const [scores] = await score(this.#model, [encoded]);
      const close = scores.every((value, column) => Math.abs(value - probe.scores[column]) <= tolerance);
      if (encoded.ids.join() !== probe.ids.join() || !close) {
        throw new SentimentError(
          `self-test failed: ${JSON.stringify(probe.text)} gave ids [${encoded.ids}] and scores [${scores}], ` +
            `not [${probe.ids}] and [${probe.scores}]: use the files and library versions of one export`,
        );
      }
    }
  }

  close() {
    return this.#model.session.release();
  }

  #rescale(scores) {
    if (this.#columns.length === scores.length) return scores;
    const chosen = this.#columns.map((column) => scores[column] + LEAST_SCORE);
    const total = sum(chosen);
    return chosen.map((value) => value / total);
  }

  #decide(encoded, scores) {
    const { known, unknown } = encoded;
    const readable = isReadable(this.#model.settings, encoded);
    const best = Math.max(...scores);
    return {
      label: readable && best >= this.#minConfidence ? this.labels[scores.indexOf(best)] : null,
      confidence: readable ? best : 0,
      scores: Object.fromEntries(this.labels.map((label, column) => [label, scores[column]])),
      coverage: known ? known / (known + unknown) : 0,
    };
  }
}

// A word in pieces is unknown. Marks, and symbols that the vocabulary lacks, count as no word.
function countWords(tokens, names) {
  const counts = { known: 0, unknown: 0, uncounted: 0 };
  tokens.forEach((token, place) => {
    if (token === names.start || token.startsWith(names.continues)) return;
    if (names.no_words.includes(token)) counts.uncounted += 1;
    else if (token === names.unknown || tokens[place + 1]?.startsWith(names.continues)) counts.unknown += 1;
    else counts.known += 1;
  });
  return counts;
}

function isReadable(settings, { ids, known, unknown }) {
  const { language } = settings;
  if (language && known < settings.plainly_readable * unknown) {
    return language.bias + language.unknown * unknown + sum(ids.map((id) => language.weights[id])) > 0;
  }
  // One unknown word is forgiven, as short texts often have a name.
  return known > 0 && known >= settings.min_coverage * (known + unknown - 1);
}

// Each encoded text's scores for all the labels. Texts of like length go through the model together.
async function score({ settings, session }, encoded) {
  const { padding, labels } = settings;
  const longestFirst = [...encoded.keys()].sort((a, b) => encoded[b].ids.length - encoded[a].ids.length);
  const scores = new Array(encoded.length);
  for (let start = 0; start < encoded.length; ) {
    const longest = encoded[longestFirst[start]].ids.length || 1;
    const width = padding.length ?? Math.ceil(longest / padding.multiple) * padding.multiple;
    const places = longestFirst.slice(start, start + Math.ceil(GROUP_IDS / width));
    const rows = places.map((place) => encoded[place].ids);
    const { data } = (await session.run({ ids: stack(rows, width, padding) })).scores;
    places.forEach((place, row) => {
      scores[place] = Array.from(data.subarray(row * labels.length, (row + 1) * labels.length));
    });
    start += places.length;
  }
  return scores;
}

function stack(rows, width, padding) {
  const data = new Int32Array(rows.length * width).fill(padding.id);
  rows.forEach((ids, row) => {
    const kept = padding.cut === "post" ? ids.slice(0, width) : ids.slice(-width);
    data.set(kept, row * width + (padding.pad === "post" ? 0 : width - kept.length));
  });
  return new Tensor("int32", data, [rows.length, width]);
}

// The places of the named labels, in the model's order. Letter case does not matter.
function findColumns(labels, only) {
  if (only === undefined || only === null) return [...labels.keys()];
  if (typeof only === "string") throw new TypeError("only must be many labels, not one string");
  const names = Array.from(only, String);
  const lowered = labels.map((label) => label.toLowerCase());
  const columns = new Set();
  for (const name of names) {
    columns.add(labels.includes(name) ? labels.indexOf(name) : lowered.lastIndexOf(name.toLowerCase()));
  }
  if (columns.has(-1) || columns.size < 2) {
    const given = names.join(", ") || "none";
    throw new SentimentError(`only takes two or more of the labels ${labels.join(", ")}, and got ${given}`);
  }
  return [...columns].sort((a, b) => a - b);
}

function checkText(text, limit) {
  if (text === undefined || text === null || Number.isNaN(text)) return "";
  if (typeof text !== "string") throw new TypeError(`a text must be a string, not ${typeof text}`);
  // The limit is in code points, and each takes one or two of a string's units.
  if (text.length > 2 * limit || (text.length > limit && Array.from(text).length > limit)) {
    throw tooLong("too many characters", limit);
  }
  if (text.match(MARK_RUNS)?.some((run) => run.length > MAX_MARK_RUN)) {
    throw tooLong("too many combining marks in a row", MAX_MARK_RUN);
  }
  return text;
}

function tooLong(what, limit) {
  return new SentimentError(`a text has ${what} and the limit is ${limit.toLocaleString("en")}: split it up`);
}

// Browsers offer their own SHA-256 only to pages on HTTPS, and React Native has none.
function checkSum(name, bytes, expected) {
  if (sha256(bytes) !== expected) {
    throw new SentimentError(`${name} is damaged or from another export (its checksum is wrong): copy it again`);
  }
}

async function read(folder, name) {
  if (!folder) throw new TypeError('load takes the exported folder\'s path or URL, as in load("./web")');
  const place = `${String(folder).replace(/\/$/, "")}/${name}`;
  const files = globalThis.process?.getBuiltinModule?.("node:fs/promises");
  try {
    if (files && !/^https?:/.test(place)) {
      return await files.readFile(place.startsWith("file:") ? new URL(place) : place);
    }
    // Asking the server whether each has changed keeps a cache from mixing two exports' files.
    const response = await fetch(place, { cache: "no-cache" });
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw new SentimentError(`cannot read ${place} (${cause.message}): name the exported folder`, { cause });
  }
}

function decode(bytes) {
  return new TextDecoder().decode(bytes);
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
