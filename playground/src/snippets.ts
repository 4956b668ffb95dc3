/** Programs that send a request, which must be valid JSON. A key is read from SOLVERD_KEY. */

export type Snippet = (url: string, body: string, needsKey: boolean) => string;

const curl: Snippet = (url, body, needsKey) => {
  const key = needsKey ? ` -H "Authorization: Bearer $SOLVERD_KEY"` : "";
  return `curl '${url}'${key} --data-binary @- <<'JSON'\n${body}\nJSON\n`;
};

const fetch: Snippet = (url, body, needsKey) => {
  const key = needsKey
    ? "\n  headers: { Authorization: `Bearer ${process.env.SOLVERD_KEY}` },"
    : "";
  return `const request = ${body};

const response = await fetch("${url}", {
  method: "POST",${key}
  body: JSON.stringify(request),
});
const result = await response.json();
if (!response.ok) throw new Error(result.detail);
console.log(JSON.stringify(result));
`;
};

const Python: Snippet = (url, body, needsKey) => {
  const key = needsKey ? `, {"Authorization": "Bearer " + os.environ["SOLVERD_KEY"]}` : "";
  return `import json${needsKey ? "\nimport os" : ""}
from urllib.request import Request, urlopen

request = json.loads(r"""${body}""")

call = Request("${url}", json.dumps(request).encode()${key})
with urlopen(call) as response:
    result = json.load(response)
print(json.dumps(result))
`;
};

export const SNIPPETS = { curl, fetch, Python };
