// The real server, on its built-in recording.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const BINARY = process.env.TENURE || fileURLToPath(new URL("../../target/debug/tenure", import.meta.url));

export function serveDemo() {
  const child = spawn(BINARY, ["demo", "--serve", "--listen", "127.0.0.1:0"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  return new Promise((resolve, reject) => {
    let said = "";
    createInterface(child.stderr).on("line", (line) => {
      said += `\n${line}`;
      const address = /http:\/\/127\.0\.0\.1:\d+/.exec(line);
      if (address) resolve({ url: `${address[0]}/`, stop: () => child.kill() });
    });
    child.on("error", (error) => reject(new Error(`build tenure, or set TENURE: ${error.message}`)));
    child.on("close", (code) => reject(new Error(`${BINARY} exited with ${code}${said}`)));
  });
}
