import { capTokens, countTokens } from "@/server/llm/tokens";

// What local token counting costs: loading the vocabulary, and the worst text that a host or a model could send.
function cpuMs(work: () => unknown): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return Math.round((user + system) / 1_000);
}

function megabyte(unit: (index: number) => string): string {
  let text = "";
  for (let index = 0; text.length < 1_000_000; index++) text += unit(index);
  return text;
}

const scramble = (index: number): number => Math.imul(index, 2_654_435_761) >>> 8;
const TEXTS = {
  prose: (index: number) => `Proof ${index} of the sector finished in good time. `,
  "one endless word": (index: number) => String.fromCharCode(97 + (scramble(index) % 26)),
  spaces: () => " ",
  "rare Chinese": (index: number) => String.fromCharCode(0x4e00 + (scramble(index) % 20_000)),
  emoji: (index: number) => String.fromCodePoint(0x1f300 + (scramble(index) % 700)),
};

const rssBefore = process.memoryUsage().rss;
const loadMs = cpuMs(() => countTokens("load"));
console.log(
  `Vocabulary: ${loadMs} ms of CPU, ${Math.round((process.memoryUsage().rss - rssBefore) / 1e6)} MB resident`,
);
console.table(
  Object.entries(TEXTS).map(([name, unit]) => {
    const text = megabyte(unit);
    return {
      "a million characters of": name,
      "cap as a tool result, CPU ms": cpuMs(() => capTokens(text, 2_000)),
      "count as a reply, CPU ms": cpuMs(() => countTokens(text)),
    };
  }),
);
