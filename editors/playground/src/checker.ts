import type { Calls, Drawn, Reply, Request } from "./protocol";

export class Stopped extends Error {}

/** The checker, in a worker of its own. */
export class Checker {
  #waiting = new Set<(error: Error) => void>();
  #worker = this.#start();

  get isBusy(): boolean {
    return this.#waiting.size > 0;
  }

  ask<Call extends keyof Calls>(call: Call, ...parameters: Parameters<Calls[Call]>) {
    return new Promise<Drawn<ReturnType<Calls[Call]>>>((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      this.#waiting.add(reject);
      port1.onmessage = ({ data }: MessageEvent<Reply>) => {
        port1.close();
        if (!this.#waiting.has(reject)) return;
        // After a failure, such as running out of memory, Pyodide cannot be trusted.
        if ("failure" in data) return this.#restart(new Error(data.failure));
        this.#waiting.delete(reject);
        resolve(data.answer as Drawn<ReturnType<Calls[Call]>>);
      };
      this.#worker.postMessage({ call, parameters } satisfies Request, [port2]);
    });
  }

  /** Needs no help from the work in progress, so it ends even a call that is deep in Z3. */
  stop(): void {
    if (this.isBusy) this.#restart(new Stopped());
  }

  #restart(error: Error): void {
    // Pyodide may throw as it is torn down, which is no failure of the next worker.
    this.#worker.onerror = null;
    this.#worker.terminate();
    this.#worker = this.#start();
    for (const reject of this.#waiting) reject(error);
    this.#waiting.clear();
  }

  #start(): Worker {
    const worker = new Worker("worker.js", { type: "module" });
    worker.onerror = (event) => {
      if (this.isBusy) this.#restart(new Error(event.message ?? "worker.js could not be loaded"));
    };
    return worker;
  }
}
