// Specs in links and in files.
import { make } from "viewer/dom";

export interface Named {
  name: string;
  text: string;
}

const LONGEST_NAME = 60;

/** The spec is in the fragment, which a browser never sends to the server. */
export async function linkTo({ name, text }: Named): Promise<string> {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const spec = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(`#${new URLSearchParams({ name, spec })}`, location.href).href;
}

/** Null if the fragment holds no spec. */
export async function fromLink(fragment: string, mostBytes: number): Promise<Named | null> {
  const fields = new URLSearchParams(fragment.slice(1));
  const spec = fields.get("spec");
  if (spec === null) return null;
  try {
    const bytes = Uint8Array.from(atob(spec.replaceAll("-", "+").replaceAll("_", "/")), (each) => each.charCodeAt(0));
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const text = await new Response(unpacked.pipeThrough(atMost(mostBytes))).text();
    return named(fields.get("name") || "shared", text);
  } catch {
    throw new Error(`The link is cut short or damaged, or its spec is over ${mostBytes.toLocaleString("en")} bytes.`);
  }
}

/** A short link can unpack to gigabytes, so the limit is applied on the way. */
function atMost(mostBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let left = mostBytes;
  return new TransformStream({
    transform(chunk, output) {
      left -= chunk.length;
      if (left < 0) output.error();
      else output.enqueue(chunk);
    },
  });
}

/** FileReader, unlike `File.text`, follows a UTF-16 byte order mark. */
export function fromFile(file: File, mostBytes: number): Promise<Named> {
  return new Promise((resolve, reject) => {
    if (file.size > mostBytes) throw new Error(`${file.name} is over ${mostBytes.toLocaleString("en")} bytes.`);
    const reader = new FileReader();
    reader.onload = () => resolve(named(file.name, String(reader.result)));
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsText(file);
  });
}

export function saveFile({ name, text }: Named): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** The line ends are those that the editor would give it. */
function named(name: string, text: string): Named {
  return { name: name.slice(0, LONGEST_NAME), text: text.replace(/\r\n?/g, "\n") };
}
