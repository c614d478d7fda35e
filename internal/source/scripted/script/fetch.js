// Gives the function that adds fetch and Headers, given the one that sends a request and waits for it.
(send) => {
  class Headers {
    #pairs = [];
    constructor(init) {
      const pairs = init?.[Symbol.iterator] ? init : Object.entries(init ?? {});
      for (const [name, value] of pairs) this.append(name, value);
    }
    #all(name) {
      return this.#pairs.filter((pair) => pair[0] === name.toLowerCase()).map((pair) => pair[1]);
    }
    append(name, value) {
      this.#pairs.push([String(name).toLowerCase(), String(value)]);
    }
    delete(name) {
      this.#pairs = this.#pairs.filter((pair) => pair[0] !== name.toLowerCase());
    }
    set(name, value) {
      this.delete(name);
      this.append(name, value);
    }
    has(name) {
      return this.#all(name).length > 0;
    }
    get(name) {
      return this.has(name) ? this.#all(name).join(", ") : null;
    }
    getSetCookie() {
      return this.#all("set-cookie");
    }
    entries() {
      return this.#pairs.values();
    }
    forEach(visit) {
      for (const [name, value] of this) visit(value, name, this);
    }
    [Symbol.iterator]() {
      return this.entries();
    }
  }

  globalThis.Headers = Headers;
  globalThis.fetch = async (url, { method, headers, body } = {}) => {
    if (typeof body === "object" && body !== null) {
      throw new TypeError("fetch takes its body as text; use JSON.stringify");
    }
    const answer = send(String(url), String(method ?? "GET"), [...new Headers(headers)], String(body ?? ""));
    return {
      url: answer.url,
      status: answer.status,
      statusText: answer.statusText,
      ok: answer.status >= 200 && answer.status < 300,
      headers: new Headers(answer.headers),
      text: async () => answer.body,
      json: async () => JSON.parse(answer.body),
    };
  };
};
