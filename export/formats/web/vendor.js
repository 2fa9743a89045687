// `npm install` runs this. It copies what a page needs into vendor/, as static hosts leave node_modules out.
import { copyFileSync, mkdirSync } from "node:fs";

// The copies end in .js, since some servers send .mjs with a type that browsers refuse.
const SOURCES = {
  "onnxruntime.js": "onnxruntime-web/wasm",
  "ort-wasm-simd-threaded.wasm": "onnxruntime-web/ort-wasm-simd-threaded.wasm",
  "sha256.js": "js-sha256/build/sha256.min.mjs",
  "tokenizers.js": "@huggingface/tokenizers",
};

const folder = new URL("vendor/", import.meta.url);
mkdirSync(folder, { recursive: true });
for (const [name, source] of Object.entries(SOURCES)) {
  copyFileSync(new URL(import.meta.resolve(source)), new URL(name, folder));
}
