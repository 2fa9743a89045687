// From a job of web.py to its reply, each in JSON. It runs in a page and in Node.
async function reply(json) {
  const { folder, command, texts, options } = JSON.parse(json);

  async function predictInTurn(classifier) {
    for (const text of texts) await classifier.predict(text);
  }

  async function timePasses(pass) {
    const milliseconds = [];
    for (let round = 0; round < 6; round++) {
      const start = performance.now();
      await pass();
      milliseconds.push((performance.now() - start) / texts.length);
    }
    return milliseconds;
  }

  const commands = {
    answer: async (classifier) => ({
      encoded: texts.map((text) => classifier.encode(text)),
      batch: await classifier.predictBatch(texts),
      single: await Promise.all(texts.map((text) => classifier.predict(text))),
      selfTest: await classifier.selfTest(),
    }),
    predictBatch: (classifier) => classifier.predictBatch(texts),
    restrict: (classifier) => classifier.restrict(options.narrowed).predictBatch(texts),
    selfTest: (classifier) => classifier.selfTest(),
    time: async (classifier) => ({
      single: await timePasses(() => predictInTurn(classifier)),
      batch: await timePasses(() => classifier.predictBatch(texts)),
    }),
  };

  try {
    const { Classifier } = await import(`${folder}/sentiment.js`);
    const classifier = await Classifier.load(folder, options);
    const answer = (await commands[command](classifier)) ?? null;
    await classifier.close();
    return JSON.stringify({ answer });
  } catch (error) {
    return JSON.stringify({ error: `${error.name}: ${error.message}` });
  }
}

if (globalThis.process) {
  const { text } = await import("node:stream/consumers");
  console.log(await reply(await text(process.stdin)));
} else {
  globalThis.reply = reply;
}
