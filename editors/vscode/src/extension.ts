/** Starts `cyclone lsp`, and adds the commands behind the check and prove buttons. */

import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";

/** The answer to `cyclone.check` and `cyclone.prove`; a search that was stopped has none. */
interface Finding {
  report: string;
}

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const results = vscode.window.createOutputChannel("Cyclone results", "cyclone-report");
  const { registerCommand } = vscode.commands;
  context.subscriptions.push(
    results,
    registerCommand("cyclone.checkFile", (uri?: vscode.Uri) => search("cyclone.check", "Checking", uri, results)),
    registerCommand("cyclone.proveFile", (uri?: vscode.Uri) => search("cyclone.prove", "Proving", uri, results)),
    registerCommand("cyclone.restart", restart),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("cyclone.command")) await restart();
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.isRunning()) await running.dispose();
}

async function restart(): Promise<void> {
  await deactivate();
  const command = vscode.workspace.getConfiguration("cyclone").get("command", "cyclone");
  client = new LanguageClient("cyclone", "Cyclone", { command, args: ["lsp"] }, { documentSelector: ["cyclone"] });
  try {
    await client.start();
  } catch {
    reportNoServer();
  }
}

function reportNoServer(): void {
  vscode.window.showErrorMessage(
    "'cyclone lsp' is not running. Install cyclone_py with its 'lsp' extra, and give the full path of 'cyclone' " +
      "in the setting cyclone.command.",
  );
}

async function search(
  command: string,
  title: string,
  clicked: vscode.Uri | undefined,
  results: vscode.OutputChannel,
): Promise<void> {
  const server = client;
  const uri = clicked ?? vscode.window.activeTextEditor?.document.uri;
  if (!server?.isRunning()) return reportNoServer();
  if (!uri) return;
  const seconds = vscode.workspace.getConfiguration("cyclone").get<number>("timeout");
  const request = { command, arguments: [server.code2ProtocolConverter.asUri(uri), seconds] };
  const progress = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
  await vscode.window.withProgress(progress, async (_progress, token) => {
    try {
      const finding: Finding | null = await server.sendRequest(ExecuteCommandRequest.type, request, token);
      if (finding) {
        results.replace(`${finding.report}\n`);
        results.show(true);
      }
    } catch (error) {
      if (!token.isCancellationRequested) throw error;
    }
  });
}
