// Runs Python under Pyodide, with some of this machine's folders: node python.js NAME=FOLDER... -- SCRIPT ARGUMENT...
// The script sees each FOLDER as /NAME.
import { loadPyodide } from "pyodide";

const split = process.argv.indexOf("--");
const pyodide = await loadPyodide();
for (const mount of process.argv.slice(2, split)) {
  const [name, ...folder] = mount.split("=");
  pyodide.mountNodeFS(`/${name}`, folder.join("="));
}
const globals = pyodide.toPy({ arguments: process.argv.slice(split + 1) });
try {
  pyodide.runPython("import runpy, sys; sys.argv = arguments; runpy.run_path(arguments[0], run_name='__main__')", {
    globals,
  });
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}
