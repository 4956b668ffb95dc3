/** Readers of the two streamed replies: lines, and server-sent events. */

/** Leaving the loop early closes the connection. */
export async function* readLines(response: Response): AsyncGenerator<string> {
  if (!response.body) return;
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  let unfinished = "";
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const [first = "", ...rest] = decoder.decode(chunk.value, { stream: true }).split("\n");
      unfinished += first;
      for (const next of rest) {
        yield unfinished.endsWith("\r") ? unfinished.slice(0, -1) : unfinished;
        unfinished = next;
      }
    }
    if (unfinished) yield unfinished;
  } finally {
    await reader.cancel().catch(() => undefined); // a failed stream has already thrown its reason
  }
}

export async function* readEvents(
  response: Response,
): AsyncGenerator<{ name: string; data: unknown }> {
  let name = "";
  let data = "";
  for await (const line of readLines(response)) {
    if (line.startsWith("event:")) name = line.slice("event:".length).trim();
    else if (line.startsWith("data:")) data += line.slice("data:".length);
    else if (line === "" && data !== "") {
      yield { name, data: JSON.parse(data) };
      name = data = "";
    }
  }
}
