const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration("crowny").get("command");
  const scripts = vscode.workspace.createFileSystemWatcher("**/*.cy");
  const options = { documentSelector: [{ language: "crowny" }], synchronize: { fileEvents: scripts } };
  const client = new LanguageClient("crowny", "Crowny", { command, args: ["lsp"] }, options);
  const debugAdapter = vscode.debug.registerDebugAdapterDescriptorFactory("crowny", {
    createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(command, ["dap"]),
  });
  context.subscriptions.push(scripts, client, debugAdapter);
  await client.start();
};
