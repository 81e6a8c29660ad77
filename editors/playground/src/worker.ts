// Runs the checker and Graphviz away from the page, which stops them by ending this worker.
import { instance } from "@viz-js/viz";
import { loadPyodide } from "pyodide";
import type { Answer, Reply, Request } from "./protocol";

async function start(): Promise<(request: string) => string> {
  const [pyodide, packages] = await Promise.all([
    loadPyodide({ indexURL: new URL("pyodide/", location.href).href }),
    download("packages.zip"),
  ]);
  pyodide.unpackArchive(packages, "zip");
  return pyodide.pyimport("cyclone_py.playground.calls").Playground().reply;
}

async function download(name: string): Promise<ArrayBuffer> {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name} could not be loaded (${response.status})`);
  return response.arrayBuffer();
}

const started = Promise.all([start(), instance()]);
// Each step of a simulation has the same picture.
let drawn = { dot: "", svg: "" };

async function reply(request: Request): Promise<Reply> {
  try {
    const [python, graphviz] = await started;
    const answer: Answer = JSON.parse(python(JSON.stringify(request)));
    if (answer.dot && answer.dot !== drawn.dot) {
      drawn = { dot: answer.dot, svg: graphviz.renderString(answer.dot, { format: "svg_inline" }) };
    }
    return { answer: { ...answer, svg: answer.dot && drawn.svg } };
  } catch (error) {
    return { failure: String(error) };
  }
}

self.onmessage = async ({ data, ports }: MessageEvent<Request>) => ports[0].postMessage(await reply(data));
